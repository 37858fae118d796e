"""The `wikidata` section."""

from dumpmill.config.section import Section


class Wikidata(Section):
    pass
