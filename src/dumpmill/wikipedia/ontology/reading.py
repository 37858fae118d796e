"""Reads the ontology from an export of the mappings wiki."""

from collections import defaultdict
from collections.abc import Iterator

from dumpmill.errors import DumpmillError
from dumpmill.rdf.terms import escape_name
from dumpmill.rdf.vocabulary import DBO, RDF, RDFS
from dumpmill.wikipedia.ontology.export import read_export
from dumpmill.wikipedia.ontology.model import THING, Class, Ontology, Property, term
from dumpmill.wikipedia.wikitext.templates import parse_templates

Arguments = dict[str, str]
_Declarations = dict[str, tuple[str, Arguments]]
# Mappings use these, which have no page on the wiki.
_UNDECLARED = (
    Property("rdf:type", RDF.type, THING, THING, None, False),
    Property("rdfs:label", RDFS.label, THING, THING, "rdf:langString", False),
    Property("rdfs:comment", RDFS.comment, THING, THING, "rdf:langString", False),
)


def read_ontology(location: str) -> Ontology:
    classes: _Declarations = {THING: ("owl:Thing", {})}
    properties: dict[str, Property] = {}
    for namespace, title, text in read_export(location, "the ontology"):
        for template in parse_templates(text):
            kind = template.head.strip()
            if namespace == "OntologyClass" and kind == "Class":
                name = _name(title, capital=True)
                if iri := term(name):
                    classes[iri] = name, template.arguments
            elif namespace == "OntologyProperty" and kind in ("ObjectProperty", "DatatypeProperty"):
                name = _name(title, capital=False)
                if iri := term(name):
                    properties[iri] = _property(name, iri, kind == "ObjectProperty", template.arguments)
    if not properties:
        raise DumpmillError(f"{location}: this is not the ontology, because no OntologyProperty page defines anything.")
    properties = {each.iri: each for each in _UNDECLARED} | properties
    disjoint = defaultdict(set)
    for iri, (_, arguments) in classes.items():
        for other in _terms(arguments, "owl:disjointWith"):
            disjoint[iri].add(other)
            disjoint[other].add(iri)
    return Ontology({iri: _class(iri, classes, frozenset(disjoint[iri])) for iri in classes}, properties)


def _name(title: str, capital: bool) -> str:
    """The wiki begins every title with a capital, which neither a prefix nor a property has."""
    prefix, colon, name = title.replace(" ", "_").rpartition(":")
    return prefix.lower() + colon + (name if capital else name[:1].lower() + name[1:])


def _terms(arguments: Arguments, key: str) -> list[str]:
    names = (name.strip() for name in arguments.get(key, "").split(","))
    return [iri for name in names if name and (iri := term(name))]


def _property(name: str, iri: str, is_object: bool, arguments: Arguments) -> Property:
    domains = _terms(arguments, "rdfs:domain")
    ranges = _terms(arguments, "rdfs:range") if is_object else []
    return Property(
        name,
        iri,
        domains[0] if len(domains) == 1 else THING,
        ranges[0] if len(ranges) == 1 else THING,
        None if is_object else arguments.get("rdfs:range") or "xsd:string",
        arguments.get("rdf:type") == "owl:FunctionalProperty",
    )


def _class(iri: str, declared: _Declarations, disjoint: frozenset[str]) -> Class:
    related, seen = [iri], {iri}
    specific: dict[str, list[tuple[str, str]]] = {}
    for current in related:  # grows as it is walked
        name, arguments = declared.get(current, ("", {}))
        for other in _terms(arguments, "owl:equivalentClass") + _terms(arguments, "rdfs:subClassOf"):
            if other not in seen and (other in declared or not other.startswith(f"<{DBO.base}")):
                related.append(other)
                seen.add(other)
        for predicate, general, unit in _specific_properties(name, arguments):
            specific.setdefault(general, []).append((predicate, unit))
    return Class(declared[iri][0], iri, tuple(dict.fromkeys([*related, THING])), disjoint, specific)


def _specific_properties(class_name: str, arguments: Arguments) -> Iterator[tuple[str, str, str]]:
    for template in parse_templates(arguments.get("specificProperties", "")):
        name, unit = template.arguments.get("ontologyProperty"), template.arguments.get("unit")
        if name and unit and (general := term(name)):
            yield DBO[escape_name(f"{class_name}/{name}")], general, unit
