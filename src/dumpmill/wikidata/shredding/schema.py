"""The layout of an entity's JSON, from 2015's to today's, and the lists in which the parser notes its values."""

from dataclasses import dataclass, field
from enum import IntEnum

from dumpmill.wikidata.shredding.parser import ARRAY, BOOLEAN, INTEGER, NUMBER, OBJECT, STRING


class Role(IntEnum):
    """Where a row was found."""

    TOP = 0
    FORM = 1
    SENSE = 2
    MAIN = 3
    QUALIFIER = 4
    REFERENCE = 5
    LABEL = 6
    DESCRIPTION = 7
    ALIAS = 8
    LEMMA = 9
    REPRESENTATION = 10
    GLOSS = 11


@dataclass(frozen=True, eq=False)
class Node:
    kinds: int
    noted_in: str | None = None
    role: Role | None = None
    """Set for a row, which is the parent of all that is noted below it."""
    member: "Node | None" = None
    """Of a map or an array."""
    by_property: bool = False
    """Whether a map's keys have to be ids of properties."""
    fields: "dict[str, Node]" = field(default_factory=dict)


def _leaves(table: str, strings: str, integers: str = "", numbers: str = "") -> dict[str, Node]:
    kinds = {STRING: strings, INTEGER: integers, NUMBER: numbers}
    return {key: Node(kind, f"{table}.{key}") for kind, keys in kinds.items() for key in keys.split()}


def _row(table: str, fields: dict[str, Node], role: Role = Role.TOP) -> Node:
    return Node(OBJECT, table, role, fields=fields)


def _map(member: Node) -> Node:
    return Node(OBJECT, member=member)


def _array(member: Node) -> Node:
    return Node(ARRAY, member=member)


def _by_property(member: Node) -> Node:
    return Node(OBJECT, member=_array(member), by_property=True)


def _term(role: Role) -> Node:
    return _row("terms", _leaves("terms", "language value"), role)


def _snak(role: Role) -> Node:
    return _row("snaks", _leaves("snaks", "snaktype property hash datatype") | {"datavalue": _DATAVALUE}, role)


VALUE = Node(
    STRING | NUMBER | OBJECT | ARRAY | BOOLEAN,
    "snaks.value",
    fields=_leaves(
        "snaks",
        "entity-type id text language time calendarmodel amount unit upperBound lowerBound globe",
        "numeric-id timezone before after",
        "precision latitude longitude altitude",
    ),
)
_DATAVALUE = Node(OBJECT, fields=_leaves("snaks", "type") | {"value": VALUE})
_REFERENCE = _leaves("references", "hash") | {
    "snaks": _by_property(_snak(Role.REFERENCE)),
    "snaks-order": _array(Node(STRING, "references.order")),
}
_STATEMENT = _leaves("statements", "id type rank") | {
    "mainsnak": _snak(Role.MAIN),
    "qualifiers": _by_property(_snak(Role.QUALIFIER)),
    "qualifiers-order": _array(Node(STRING, "statements.order")),
    "references": _array(_row("references", _REFERENCE)),
}
_SITELINK = _leaves("sitelinks", "site title url") | {"badges": _array(Node(STRING, "sitelinks.badges"))}
_SHARED = _leaves("entities", "id") | {"claims": _by_property(_row("statements", _STATEMENT))}
_FORM = _SHARED | {
    "representations": _map(_term(Role.REPRESENTATION)),
    "grammaticalFeatures": _array(Node(STRING, "entities.features")),
}
ENTITY = _row(
    "entities",
    _SHARED
    | _leaves("entities", "type datatype language lexicalCategory modified title", "lastrevid pageid ns")
    | {
        "labels": _map(_term(Role.LABEL)),
        "descriptions": _map(_term(Role.DESCRIPTION)),
        "aliases": _map(_array(_term(Role.ALIAS))),
        "lemmas": _map(_term(Role.LEMMA)),
        "sitelinks": _map(_row("sitelinks", _SITELINK)),
        "forms": _array(_row("entities", _FORM, Role.FORM)),
        "senses": _array(_row("entities", _SHARED | {"glosses": _map(_term(Role.GLOSS))}, Role.SENSE)),
    },
)
