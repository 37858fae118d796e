"""The `webarchives` section."""

from dumpmill.config.section import Section


class Webarchives(Section):
    pass
