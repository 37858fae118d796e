"""The `download` section."""

from dumpmill.config.section import Section


class Download(Section):
    pass
