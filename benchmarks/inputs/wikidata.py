"""Large Wikidata inputs: a dump in the official layout, tables with and without skew, and a CSV of counts."""

import bz2
import gzip
import itertools
import json
import random
import re
from collections.abc import Sequence
from pathlib import Path

import duckdb

_ENTITIES_PER_MEMBER = 1000
_OWN_ID = re.compile(rb'"id":"[QPLqpl][0-9]+(?=\$|","labels")')


def write_dump(path: Path, samples: Sequence[Path], megabytes: float) -> None:
    """The samples' items over and over, shuffled, each copy with an id of its own."""
    templates = [template for sample in samples for template in _templates(sample)]
    chance, numbers, left = random.Random(0), itertools.count(200_000_000), megabytes * 1e6
    with path.open("wb") as file:
        for separator in itertools.chain([b"[\n"], itertools.repeat(b",\n")):
            chosen = chance.choices(templates, k=_ENTITIES_PER_MEMBER)
            text = b",\n".join((b'"id":"Q%d' % next(numbers)).join(pieces) for pieces in chosen)
            file.write(gzip.compress(separator, mtime=0) + gzip.compress(text, 6, mtime=0))
            if (left := left - len(text)) <= 0:
                break
        file.write(gzip.compress(b"\n]\n", mtime=0))


def _templates(sample: Path) -> list[list[bytes]]:
    text = bz2.decompress(sample.read_bytes()) if sample.suffix == ".bz2" else sample.read_bytes()
    entities = (json.loads(line.rstrip(b",")) for line in text.splitlines() if line.startswith(b"{"))
    keys = ("type", "id", "labels", "descriptions", "aliases", "claims", "sitelinks")
    items = ({key: entity.get(key) or {} for key in keys} for entity in entities if entity["type"] == "item")
    return [_OWN_ID.split(json.dumps(item, separators=(",", ":")).replace("/", "\\/").encode()) for item in items]


def write_statements(path: Path, rows: int, part: int, parts: int, skew: str) -> None:
    """A part of a table in which half of all rows point at Q5 (`value`), are held by a thousandth of the entities
    (`entity`), or neither (`even`). An entity's rows lie together, as they do in the real table."""
    entities = rows // 10
    even = f"i * {entities} // {rows}"
    heavy = "i // 10000 * 1000 + CASE WHEN i % 10000 < 5000 THEN 0 ELSE 1 + (i % 5000) * 999 // 5000 END"
    value = f"CASE WHEN {skew == 'value'} AND hash(i, 1) % 2 = 0 THEN 5 ELSE hash(i) % {entities} END"
    _copy(
        path,
        "parquet",
        f"""SELECT 'Q' || ({heavy if skew == "entity" else even}) AS entity, 'P' || hash(i, 2) % 500 AS property,
            'Q' || ({value}) AS value_entity
            FROM range({rows * part // parts}, {rows * (part + 1) // parts}) AS t(i)""",
    )


def write_labels(path: Path, rows: int) -> None:
    _copy(path, "parquet", f"SELECT 'Q' || i AS entity, md5(i::TEXT) AS value FROM range({rows}) AS t(i)")


def write_counts(path: Path, rows: int) -> None:
    """A statement's IRI and its number of references, most of which are 0 or 1."""
    _copy(
        path,
        "csv",
        f"""SELECT 'http://www.wikidata.org/entity/statement/Q' || i // 12 || '-' || md5(i::TEXT)::UUID AS statement,
            floor(pow((1 + hash(i) % 1000000) / 1e6, -0.6))::INT - (hash(i, 1) % 4 = 0)::INT AS count
            FROM range({rows}) AS t(i)""",
    )


def _copy(path: Path, kind: str, query: str) -> None:
    duckdb.execute(f"COPY ({query}) TO ? (FORMAT {kind})", [str(path)])
