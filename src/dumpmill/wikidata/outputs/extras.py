"""What an entity holds that no column does, such as a key that Wikibase has added since: `[[path, value], …]`."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import orjson

from dumpmill.wikidata.shredding import parser
from dumpmill.wikidata.shredding.batch import Batch, Rows, Value, positions
from dumpmill.wikidata.shredding.memory import Numbers
from dumpmill.wikidata.shredding.schema import ENTITY, VALUE, Node, Role
from dumpmill.wikidata.shredding.text import Text
from dumpmill.wikidata.shredding.tokens import MAX_DIGITS

Path = tuple[str | int, ...]

_KINDS = {str: parser.STRING, float: parser.FRACTION, dict: parser.OBJECT, list: parser.ARRAY, bool: parser.BOOLEAN}
# The field that repeats the key of a row's map.
_KEYED = {"terms": "language", "snaks": "property", "sitelinks": "site"}
_ORDERED = {"qualifiers-order": "qualifiers", "snaks-order": "snaks"}
_FIELDS = {
    Value.ENTITY: ("wikibase-entityid", "entity-type numeric-id id"),
    Value.TEXT: ("monolingualtext", "text language"),
    Value.TIME: ("time", "time timezone before after precision calendarmodel"),
    Value.QUANTITY: ("quantity", "amount unit upperBound lowerBound"),
    Value.COORDINATE: ("globecoordinate", "latitude longitude altitude precision globe"),
}
_FIELDS_BY_TYPE = {name: fields.split() for name, fields in _FIELDS.values()}


def extras(batch: Batch) -> Text:
    """For each line; absent for nearly all."""
    unusual = batch.outcomes == parser.IRREGULAR
    for lines in _unusual_lines(batch):
        unusual[lines] = True
    return batch.lines.only(unusual).mended(unusual, _extra)


def _unusual_lines(batch: Batch) -> Iterator[Numbers]:
    terms, links, snaks = batch.terms, batch.sitelinks, batch.snaks
    yield batch.entity_line[terms.parent[~terms.key.equals(terms["language"])]]
    yield batch.entity_line[links.parent[~links.key.equals(links["site"])]]
    yield batch.snak_line[~snaks.key.equals(snaks["property"])]
    yield batch.statement_line[~batch.statements["type"].equals(b"statement")]
    yield batch.statement_line[_reordered(snaks, Role.QUALIFIER, batch.statements)]
    yield batch.statement_line[batch.references.parent[_reordered(snaks, Role.REFERENCE, batch.references)]]
    for key in VALUE.fields:
        rows = snaks.listed(key)[0]
        fits = np.array([kind not in _FIELDS or key in _FIELDS[kind][1].split() for kind in Value])
        yield batch.snak_line[rows[~fits[batch.value_kinds[rows]]]]


def _reordered(snaks: Rows, role: Role, parents: Rows) -> Numbers:
    """The rows whose list of properties is not in the order of their snaks."""
    rows = np.flatnonzero(snaks.role == role)
    rows = rows[positions(snaks.key.addresses[rows]) == 0]
    owners, listed = parents.listed("order")
    differs = np.bincount(snaks.parent[rows], minlength=len(parents)) != np.bincount(owners, minlength=len(parents))
    rows, comparable = rows[~differs[snaks.parent[rows]]], ~differs[owners]
    differs[snaks.parent[rows[~snaks.key[rows].equals(listed[comparable])]]] = True
    return np.flatnonzero(differs)


def _extra(line: bytes) -> bytes | None:
    found = list(_walk(orjson.loads(line), ENTITY, (), ""))
    return orjson.dumps(found) if found else None


def _walk(value: Any, node: Node, path: Path, map_key: str) -> Iterator[tuple[Path, Any]]:
    if value is None or value in ([], {}):
        return
    if not _kind(value) & node.kinds:
        yield path, value
    elif isinstance(value, list) and node.member:
        if node.member.kinds == parser.STRING and not all(isinstance(member, str) for member in value):
            yield path, value
            return
        for index, member in enumerate(value):
            yield from _walk(member, node.member, (*path, index), map_key)
    elif isinstance(value, dict) and node.member:
        for key, member in value.items():
            yield from _walk(member, node.member, (*path, key), key)
    elif isinstance(value, dict):
        for key, member in value.items():
            if key not in node.fields or _contradicts(value, key, node, map_key):
                yield (*path, key), member
            elif node.fields[key] is not VALUE:
                yield from _walk(member, node.fields[key], (*path, key), map_key)
            elif isinstance(member, dict) and (fields := _FIELDS_BY_TYPE.get(str(value.get("type")))):
                known = Node(parser.OBJECT, fields={name: VALUE.fields[name] for name in fields})
                yield from _walk(member, known, (*path, key), map_key)


def _contradicts(record: dict[str, Any], key: str, node: Node, map_key: str) -> bool:
    """Whether a field differs from what the tables imply."""
    if key in _ORDERED:
        return bool(record[key] != [name for name, snaks in (record.get(_ORDERED[key]) or {}).items() if snaks])
    if key == _KEYED.get(node.noted_in or ""):
        return bool(record[key] != map_key)
    return key == "type" and node.noted_in == "statements" and record[key] != "statement"


def _kind(value: Any) -> int:
    if type(value) is int:
        return parser.INTEGER if len(str(value)) <= MAX_DIGITS else parser.FRACTION
    return _KINDS[type(value)]
