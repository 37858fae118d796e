"""A batch as the seven tables of `layout.py`."""

from collections.abc import Callable
from datetime import date
from functools import lru_cache
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from dumpmill.wikidata.outputs.arrow import TableWriter, numbers, string_lists, strings
from dumpmill.wikidata.outputs.extras import extras
from dumpmill.wikidata.rdf.names import ENTITY_IRI
from dumpmill.wikidata.rdf.values import DECIMAL, standard_time
from dumpmill.wikidata.shredding import parser
from dumpmill.wikidata.shredding.batch import Batch, Value, positions
from dumpmill.wikidata.shredding.memory import Numbers
from dumpmill.wikidata.shredding.schema import Role
from dumpmill.wikidata.shredding.text import Text

Columns = dict[str, Any]

_ROLES = Text.of([role.name.lower().encode() for role in Role])
_EPOCH = date(1970, 1, 1)


def tables_of(batch: Batch) -> dict[str, Columns]:
    ids, terms, snaks, links = batch.entities["id"], batch.terms, batch.snaks, batch.sitelinks
    owners = ids[batch.statements.parent]

    def keys(statements: Numbers) -> Columns:
        return {"statement": strings(batch.statement_ids[statements]), "entity": strings(owners[statements])}

    qualifiers, cited = (np.flatnonzero(snaks.role == role) for role in (Role.QUALIFIER, Role.REFERENCE))
    references = positions(batch.references.parent)
    return {
        "entities": _entities(batch),
        "terms": {
            "entity": strings(ids[terms.parent]),
            "kind": strings(_ROLES[terms.role]),
            "language": strings(terms.key),
            "position": _small(positions(terms.key.addresses)),
            "value": strings(terms["value"]),
        },
        "statements": keys(np.arange(len(owners)))
        | {
            "position": _small(positions(batch.statements.parent)),
            "rank": strings(batch.statements["rank"]),
            "best": numbers(batch.best),
        }
        | _snaks(batch, batch.main_snaks),
        "qualifiers": keys(snaks.parent[qualifiers])
        | {"position": _small(positions(snaks.parent[qualifiers]))}
        | _snaks(batch, qualifiers),
        "references": keys(batch.references.parent)
        | {"reference": _small(references), "hash": strings(batch.references["hash"])},
        "reference_snaks": keys(batch.snak_statement[cited])
        | {"reference": _small(references[snaks.parent[cited]]), "position": _small(positions(snaks.parent[cited]))}
        | _snaks(batch, cited),
        "sitelinks": {
            "entity": strings(ids[links.parent]),
            "site": strings(links.key),
            "title": strings(links["title"]),
            "badges": string_lists(*links.listed("badges"), len(links)),
            "url": strings(links["url"]),
        },
    }


def write_empty(table: str, location: str) -> None:
    writer = TableWriter(location, always=True)
    writer.write(tables_of(Batch.of([]))[table])
    writer.close()


def _entities(batch: Batch) -> Columns:
    entities, inner = batch.entities, batch.entities.role != Role.TOP
    types, extra = _ROLES[entities.role], Text.absent(len(entities))
    types[batch.tops], extra[batch.tops] = batch.types, extras(batch)
    return {
        "entity": strings(entities["id"]),
        "type": strings(types),
        "lexeme": strings(batch.ids[batch.entity_line].only(inner)),
        "datatype": strings(entities["datatype"]),
        "language": strings(entities["language"]),
        "lexical_category": strings(entities["lexicalCategory"]),
        "grammatical_features": string_lists(*entities.listed("features"), len(entities)),
        "statements": _small(np.bincount(batch.statements.parent, minlength=len(entities))),
        "sitelinks": _small(np.bincount(batch.sitelinks.parent, minlength=len(entities))),
        "revision": _integers(entities["lastrevid"]),
        "modified": strings(entities["modified"]),
        "page_id": _integers(entities["pageid"]),
        "namespace": _integers(entities["ns"]),
        "title": strings(entities["title"]),
        "extra": strings(extra),
    }


def _snaks(batch: Batch, rows: Numbers) -> Columns:
    snaks, kinds = batch.snaks, batch.value_kinds[rows]
    places = {kind: np.flatnonzero(kinds == kind) for kind in Value}

    def field(kind: Value, key: str, change: Callable[[bytes], bytes] | None = None) -> Text:
        column = Text.absent(len(rows))
        if len(places[kind]):
            values = snaks[key][rows[places[kind]]]
            column[places[kind]] = values.map(change) if change else values
        return column

    def computed(kind: Value, key: str, function: Callable[[bytes], Any], dtype: Any, arrow_type: Any = None) -> Any:
        column, present = np.zeros(len(rows), dtype), np.zeros(len(rows), np.bool_)
        if len(places[kind]):
            results, which = snaks[key][rows[places[kind]]].apply(function, None)
            column[places[kind]] = np.array([result or 0 for result in results], dtype)[which]
            present[places[kind]] = np.array([result is not None for result in results])[which]
        return numbers(column, present, arrow_type)

    texts, others = field(Value.STRING, "value"), field(Value.OTHER, "value")
    texts[places[Value.TEXT]] = snaks["text"][rows[places[Value.TEXT]]]
    others = others.mended(
        others.present & snaks.has("value", parser.STRING)[rows], lambda text: orjson.dumps(text.decode())
    )
    return {
        "property": strings(snaks.key[rows]),
        "snaktype": strings(snaks["snaktype"][rows]),
        "datatype": strings(snaks["datatype"][rows]),
        "value_type": strings(snaks["type"][rows]),
        "value_entity": strings(batch.value_entities[rows]),
        "value_string": strings(texts),
        "value_language": strings(field(Value.TEXT, "language")),
        "value_time": strings(field(Value.TIME, "time")),
        "value_year": computed(Value.TIME, "time", _year, np.int64),
        "value_date": computed(Value.TIME, "value", _days, np.int32, pa.date32()),
        "time_precision": _integers(field(Value.TIME, "precision")),
        "time_zone": _integers(field(Value.TIME, "timezone")),
        "time_before": _integers(field(Value.TIME, "before")),
        "time_after": _integers(field(Value.TIME, "after")),
        "time_calendar": strings(field(Value.TIME, "calendarmodel", _shortened)),
        "value_amount": computed(Value.QUANTITY, "amount", _amount, np.float64),
        "amount_exact": strings(field(Value.QUANTITY, "amount")),
        "amount_lower": strings(field(Value.QUANTITY, "lowerBound")),
        "amount_upper": strings(field(Value.QUANTITY, "upperBound")),
        "amount_unit": strings(field(Value.QUANTITY, "unit", _shortened)),
        "value_latitude": computed(Value.COORDINATE, "latitude", float, np.float64),
        "value_longitude": computed(Value.COORDINATE, "longitude", float, np.float64),
        "coordinate_altitude": computed(Value.COORDINATE, "altitude", float, np.float64),
        "coordinate_precision": computed(Value.COORDINATE, "precision", float, np.float64),
        "coordinate_globe": strings(field(Value.COORDINATE, "globe", _shortened)),
        "value_json": strings(others),
        "snak_hash": strings(snaks["hash"][rows]),
    }


def _small(values: Numbers) -> Any:
    return numbers(values.astype(np.int32))


def _integers(text: Text) -> Any:
    return numbers(text.integers(), text.present)


def _shortened(iri: bytes) -> bytes:
    """An item's IRI as its id, so that it joins with `entities`."""
    return iri[len(ENTITY_IRI) :] if iri.startswith(f"{ENTITY_IRI}Q".encode()) else iri


def _amount(text: bytes) -> float | None:
    return float(text) if DECIMAL.fullmatch(text.decode()) else None


@lru_cache(maxsize=1 << 15)
def _year(time: bytes) -> int | None:
    year = time[:1] + time[1:].partition(b"-")[0]
    return int(year) if len(year) < 19 and year[year[:1] in b"+-" :].isdigit() else None


@lru_cache(maxsize=1 << 15)
def _days(text: bytes) -> int | None:
    value = orjson.loads(text)
    time = standard_time(value["time"], value["precision"], value["calendarmodel"])
    if not time or time[4] != "-" or time.startswith("0000"):
        return None
    return (date.fromisoformat(time[:10]) - _EPOCH).days
