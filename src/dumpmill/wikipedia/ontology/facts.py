"""What the mappings make of one page."""

import re
from collections import Counter
from typing import NamedTuple

from dumpmill.rdf.terms import escape_name
from dumpmill.rdf.vocabulary import RDF
from dumpmill.wikipedia.article import Triple
from dumpmill.wikipedia.ontology.kinds import TemplateMapping, ValueMapping
from dumpmill.wikipedia.ontology.model import Class
from dumpmill.wikipedia.values.refusals import Refusal
from dumpmill.wikipedia.wikitext.templates import Template

_NO_PART_OF_A_NAME = re.compile(r'["()]')
_MAX_NAME = 50


class Reading(NamedTuple):
    """One use of one mapping, for people who debug mappings. A value that is refused has no triples."""

    template: str
    mapping: ValueMapping
    arguments: dict[str, str]
    """Those that it read, if they are not blank."""
    offset: int
    triples: list[Triple]
    refusals: list[Refusal]


class Use(NamedTuple):
    """A template or a table's row, and what was made of it."""

    template: Template | None
    offset: int
    mapping: TemplateMapping
    subject: str
    readings: list[Reading]


class Facts:
    def __init__(self, explain: bool = False) -> None:
        self.types: list[Triple] = []
        self.inherited_types: list[Triple] = []
        self.literals: list[Triple] = []
        self.objects: list[Triple] = []
        self.specific: list[Triple] = []
        self.points: list[Triple] = []
        self.readings: list[Reading] | None = [] if explain else None
        self.uses: list[Use] = []
        """Like the readings, only kept to explain."""
        self._nodes: Counter[str] = Counter()

    @property
    def statements(self) -> tuple[list[Triple], ...]:
        """Every dataset but those of types."""
        return self.literals, self.objects, self.specific, self.points

    def add_type(self, subject: str, kind: Class, offset: int) -> None:
        self.types.append((subject, RDF.type, kind.iri, offset))
        self.inherited_types += [(subject, RDF.type, iri, offset) for iri in kind.related[1:]]

    def new_node(self, parent: str, name: str) -> str:
        """`Parent__name__1`, then `Parent__name__2`."""
        name = " ".join(_NO_PART_OF_A_NAME.sub(" ", name).split())[:_MAX_NAME].strip()
        stem = f"{parent[:-1]}__{_without_overlap(parent[:-1], escape_name(name))}" if name else parent[:-1]
        self._nodes[stem] += 1
        return f"{stem}__{self._nodes[stem]}>"


def _without_overlap(parent: str, name: str) -> str:
    """As in DBpedia, the node "Paris Métro" of Paris is `Paris__Métro__1`."""
    last_word = len(parent) - max(parent.rfind("_"), parent.rfind("/")) - 1
    for size in range(last_word, len(name)):
        if parent[-size:].lower() == name[:size].lower():
            return name[size:].removeprefix("_")
    return name
