"""The triples that declare a property's predicates."""

import hashlib
import re

from dumpmill.rdf.vocabulary import OWL, RDF
from dumpmill.wikidata.rdf.names import ENTITY, PROPERTY, WIKIBASE, declare, describe

_PREDICATES = {
    "directClaim": "direct/",
    "claim": "",
    "statementProperty": "statement/",
    "statementValue": "statement/value/",
    "qualifier": "qualifier/",
    "qualifierValue": "qualifier/value/",
    "reference": "reference/",
    "referenceValue": "reference/value/",
}
_NORMALISED = {
    "directClaimNormalized": "direct-normalized/",
    "statementValueNormalized": "statement/value-normalized/",
    "qualifierValueNormalized": "qualifier/value-normalized/",
    "referenceValueNormalized": "reference/value-normalized/",
}
_SIMPLE = ("direct/", "statement/", "qualifier/", "reference/")
_HOLD_IRIS = ("wikibase-", "commonsMedia", "url", "geo-shape", "tabular-data", "entity-schema")


def declare_property(id_and_datatype: bytes) -> bytes:
    """Of `P31 wikibase-item`."""
    id, _, datatype = id_and_datatype.decode().partition(" ")
    predicates = _PREDICATES | (_NORMALISED if datatype in ("external-id", "quantity") else {})
    name = "".join(word[:1].upper() + word[1:] for word in re.findall(r"[A-Za-z0-9]+", datatype))
    name = "WikibaseEntitySchema" if datatype == "entity-schema" else name

    def term(path: str) -> str:
        return f"{PROPERTY.decode()}{path}{id}>"

    def kind(path: str) -> str:
        if path == "direct-normalized/":
            return "DatatypeProperty" if datatype == "quantity" else "ObjectProperty"
        return "DatatypeProperty" if path in _SIMPLE and not datatype.startswith(_HOLD_IRIS) else "ObjectProperty"

    blank = "_:" + hashlib.md5(f"owl:complementOf-wikidata-{id}".encode(), usedforsecurity=False).hexdigest()
    links = [(WIKIBASE[link], term(path)) for link, path in (predicates | {"novalue": "novalue/"}).items()]
    return (
        describe(f"{ENTITY.decode()}{id}>", (WIKIBASE.propertyType, WIKIBASE[name]), *links)
        + "".join(declare(term(path), kind(path)) for path in predicates.values())
        + describe(term("novalue/"), (RDF.type, OWL.Class), (OWL.complementOf, blank))
        + describe(
            blank, (RDF.type, OWL.Restriction), (OWL.onProperty, term("direct/")), (OWL.someValuesFrom, OWL.Thing)
        )
    ).encode()
