"""Classes and properties. Everything is named by its IRI as a term, in angle brackets."""

from dataclasses import dataclass
from typing import NamedTuple

from dumpmill.rdf.terms import escape_name
from dumpmill.rdf.vocabulary import DBO, DC, DCT, FOAF, GEO, GEORSS, OWL, PROV, RDF, RDFS, SKOS, XSD

THING = OWL.Thing

_PREFIXES = {
    "bag": "http://bag.basisregistraties.overheid.nl/def/bag#",
    "bibo": "http://purl.org/ontology/bibo/",
    "bio": "http://purl.org/vocab/bio/0.1/",
    "cidoccrm": "http://purl.org/NET/cidoc-crm/core#",
    "d0": "http://www.ontologydesignpatterns.org/ont/d0.owl#",
    "dbo": DBO.base,
    "dc": DC.base,
    "dct": DCT.base,
    "dcterms": DCT.base,
    "dul": "http://www.ontologydesignpatterns.org/ont/dul/DUL.owl#",
    "foaf": FOAF.base,
    "geo": GEO.base,
    "georss": GEORSS.base,
    "gml": "http://www.opengis.net/gml/",
    "gn": "http://www.geonames.org/ontology#",
    "mo": "http://purl.org/ontology/mo/",
    "owl": OWL.base,
    "prov": PROV.base,
    "rdf": RDF.base,
    "rdfs": RDFS.base,
    "schema": "http://schema.org/",
    "skos": SKOS.base,
    "wgs84_pos": GEO.base,
    "wikidata": "http://www.wikidata.org/entity/",
    "xsd": XSD.base,
}


def term(name: str) -> str | None:
    """`Person` or `foaf:name` as a term. None under a prefix that is not known."""
    prefix, colon, rest = name.partition(":")
    if not colon:
        return DBO[escape_name(name)]
    base = _PREFIXES.get(prefix.strip().lower())
    return f"<{base}{escape_name(rest.strip())}>" if base else None


class Class(NamedTuple):
    name: str
    iri: str
    related: tuple[str, ...]
    """Itself, its ancestors, and the equivalents of all of them."""
    disjoint: frozenset[str]
    """As declared, on either side. Subclasses do not repeat it."""
    specific: dict[str, list[tuple[str, str]]]
    """For a property with a unit, the predicates that repeat it for this class, each with its own unit."""


class Property(NamedTuple):
    name: str
    iri: str
    domain: str
    range: str
    """A class, which is `THING` for a datatype property."""
    datatype: str | None
    """A name such as `xsd:date`, `Length` or `year`. None for an object property."""
    functional: bool


@dataclass(frozen=True)
class Ontology:
    classes: dict[str, Class]
    properties: dict[str, Property]

    def related(self, iri: str) -> tuple[str, ...]:
        """A class, its ancestors and their equivalents, also for a class of another vocabulary."""
        return self.classes[iri].related if iri in self.classes else (iri,)

    def disjoint(self, iri: str) -> frozenset[str]:
        """The classes that are declared disjoint with a class or with one of its related classes."""
        known = (self.classes[other] for other in self.related(iri) if other in self.classes)
        return frozenset(other for related in known for other in related.disjoint)
