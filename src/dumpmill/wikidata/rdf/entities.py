"""The triples about an entity itself: its type, terms, forms, senses, revision and sitelinks."""

import numpy as np

from dumpmill.rdf.vocabulary import DCT, RDF, RDFS, SKOS, XSD
from dumpmill.wikidata.rdf.graph import Graph, Term, string, tagged
from dumpmill.wikidata.rdf.names import AS_LOCAL_NAME, AS_TITLE, DATA, ENTITY, ONTOLEX, SCHEMA, WIKIBASE
from dumpmill.wikidata.rdf.properties import declare_property
from dumpmill.wikidata.rdf.sites import site_of
from dumpmill.wikidata.shredding.batch import Batch
from dumpmill.wikidata.shredding.memory import Numbers
from dumpmill.wikidata.shredding.schema import Role
from dumpmill.wikidata.shredding.text import Piece, Text, concatenate, numerals

_CLASSES = {
    b"item": [WIKIBASE.Item],
    b"property": [WIKIBASE.Property],
    b"lexeme": [WIKIBASE.Lexeme, ONTOLEX.LexicalEntry],
}
_PARTS = {
    Role.FORM: (ONTOLEX.lexicalForm, WIKIBASE.Form, ONTOLEX.Form),
    Role.SENSE: (ONTOLEX.sense, WIKIBASE.Sense, ONTOLEX.LexicalSense),
}
_TERMS = {
    Role.LABEL: [RDFS.label, SKOS.prefLabel, SCHEMA.name],
    Role.DESCRIPTION: [SCHEMA.description],
    Role.ALIAS: [SKOS.altLabel],
    Role.LEMMA: [RDFS.label, WIKIBASE.lemma],
    Role.REPRESENTATION: [RDFS.label, ONTOLEX.representation],
    Role.GLOSS: [RDFS.label, SKOS.definition],
}
_LICENCE = ("<http://creativecommons.org/ns#license>", "<http://creativecommons.org/publicdomain/zero/1.0/>")


def add_entities(graph: Graph, batch: Batch, line_slots: Numbers) -> None:
    """What truthy and full RDF share."""
    entities, ids, slots = batch.entities, batch.entities["id"], line_slots[batch.entity_line]
    data, subject = (DATA, batch.ids, b">"), (ENTITY, batch.ids, b">")
    graph.add(line_slots, data, (RDF.type, SCHEMA.Dataset), (SCHEMA.about, subject))
    for key, predicate, datatype in (("lastrevid", "version", "integer"), ("modified", "dateModified", "dateTime")):
        values = entities[key][batch.tops]
        graph.add(line_slots, data, (SCHEMA[predicate], _typed(values, datatype)), only=values.present)
    for name, classes in _CLASSES.items():
        graph.add(line_slots, subject, *((RDF.type, each) for each in classes), only=batch.types.equals(name))

    properties = np.flatnonzero(entities.has("datatype"))
    graph.add_text(
        slots[properties], concatenate(ids[properties], b" ", entities["datatype"][properties]).map(declare_property)
    )
    for key, link in (
        ("language", DCT.language),
        ("lexicalCategory", WIKIBASE.lexicalCategory),
        ("features", WIKIBASE.grammaticalFeature),
    ):
        rows, items = entities.listed(key)
        if len(rows):
            graph.add(slots[rows], (ENTITY, ids[rows], b">"), (link, _item(items)))
    for role, (link, *classes) in _PARTS.items():
        rows = np.flatnonzero(entities.role == role)
        part = (ENTITY, ids[rows], b">")
        graph.add(slots[rows], (ENTITY, ids[entities.parent[rows]], b">"), (link, part))
        graph.add(slots[rows], part, *((RDF.type, each) for each in classes))

    terms = batch.terms
    for role, predicates in _TERMS.items():
        if len(rows := np.flatnonzero(terms.role == role)):
            # The API files a term that it fell back on under the language that was asked for.
            languages = terms["language"][rows]
            languages[~languages.present] = terms.key[rows[~languages.present]]
            owners, text = terms.parent[rows], tagged(terms["value"][rows], languages)
            graph.add(slots[owners], (ENTITY, ids[owners], b">"), *((predicate, text) for predicate in predicates))


def add_page_facts(graph: Graph, batch: Batch, slots: Numbers) -> None:
    def counted(lines: Numbers) -> Term:
        return _typed(numerals(np.bincount(lines, minlength=len(batch))), "integer")

    data = (DATA, batch.ids, b">")
    identifiers = batch.statement_line[batch.snaks["datatype"][batch.main_snaks].equals(b"external-id")]
    graph.add(
        slots, data, _LICENCE, (SCHEMA.softwareVersion, '"1.0.0"'), (WIKIBASE.statements, counted(batch.statement_line))
    )
    graph.add(
        slots,
        data,
        (WIKIBASE.sitelinks, counted(batch.entity_line[batch.sitelinks.parent])),
        (WIKIBASE.identifiers, counted(identifiers)),
        only=batch.types.equals(b"item"),
    )


def add_sitelinks(graph: Graph, batch: Batch, line_slots: Numbers) -> None:
    links = batch.sitelinks
    slots, (roots, languages) = line_slots[batch.entity_line[links.parent]], links.key.map_several(site_of, 2)
    articles = concatenate(b"<", roots, b"wiki/", links["title"].translated(AS_TITLE), b">")
    graph.add(
        slots,
        articles,
        (RDF.type, SCHEMA.Article),
        (SCHEMA.about, (ENTITY, batch.entities["id"][links.parent], b">")),
        (SCHEMA.inLanguage, (b'"', languages, b'"')),
        (SCHEMA.isPartOf, (b"<", roots, b">")),
        (SCHEMA.name, (*string(links["title"]), b"@", languages)),
        only=roots.present,
    )
    rows, badges = links.listed("badges")
    graph.add(slots[rows], articles[rows], (WIKIBASE.badge, _item(badges)), only=roots.present[rows])


def _item(ids: Text) -> Term:
    return ENTITY, ids.translated(AS_LOCAL_NAME), b">"


def _typed(values: Text, datatype: str) -> tuple[Piece, ...]:
    return *string(values), f"^^{XSD[datatype]}".encode()
