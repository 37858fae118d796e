"""Batches of a query's result as TSV or JSON lines, the same from either engine."""

from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np
import orjson
import pyarrow as pa

from dumpmill.tsv import as_text
from dumpmill.wikidata.shredding.text import Piece, Text, flags, packed

# What needs quotes, and whatever may begin a formula: a value's first byte counts as following a space.
_SUSPECT = flags([b"\t", b"\n", b"\r", b'"', b" =", b" @", b" +", b" -"])


def tsv_header(names: Sequence[str]) -> bytes:
    return b"\t".join(_cell(name.encode()) for name in names) + b"\n"


def tsv_lines(batch: Any) -> memoryview:
    pieces: list[Piece] = []
    for column in batch.columns:
        text = _text(column)
        pieces += [text.mended(text.has_any(_SUSPECT), _cell) if _is_free_text(column.type) else text, b"\t"]
    return packed(*pieces[:-1], b"\n")[0].data


def json_lines(batch: Any) -> bytes:
    rows = batch.to_pylist(maps_as_pydicts="lossy")
    return b"".join([orjson.dumps(row, _plain, orjson.OPT_APPEND_NEWLINE | orjson.OPT_NON_STR_KEYS) for row in rows])


def _is_free_text(kind: Any) -> bool:
    return not (pa.types.is_primitive(kind) or pa.types.is_decimal(kind))


def _text(column: Any) -> Text:
    try:
        strings = column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        return Text.of([value if value is None else str(value).encode() for value in column.to_pylist()])
    valid, offsets, data = strings.buffers()
    bounds = np.frombuffer(offsets, np.int32, len(strings) + 1, 4 * strings.offset).astype(np.int64)
    whole = Text.of([data.to_pybytes() if data else b""])
    text = Text(whole.addresses[0] + bounds[:-1], np.diff(bounds), whole)
    if not strings.null_count:
        return text
    present = np.unpackbits(np.frombuffer(valid, np.uint8), bitorder="little")
    return text.only(present[strings.offset :][: len(strings)].astype(np.bool_))


def _cell(value: bytes) -> bytes:
    text = str(as_text(value.decode()))
    return ('"' + text.replace('"', '""') + '"' if any(letter in text for letter in '\t\n\r"') else text).encode()


def _plain(value: object) -> object:
    return orjson.Fragment(f"{value:f}") if isinstance(value, Decimal) else str(value)
