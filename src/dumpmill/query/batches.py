"""Arrow batches of an answer as lines of CSV, TSV or JSON, the same from either engine."""

from decimal import Decimal
from typing import Any

import numpy as np
import orjson
import pyarrow as pa
import pyarrow.compute as pc

from dumpmill.columns import optional_strings, strings
from dumpmill.errors import DumpmillError
from dumpmill.query.cells import NEEDS_CARE, delimited_cell


def delimited_batch(batch: Any, separator: str) -> bytes:
    """What `delimited_lines` makes of the rows. Python sees only the cells that need care."""
    between, empty, quoted, newline = strings([separator.encode(), b"", b'""', b"\n"])
    cells = (_cells(column, separator) for column in batch.columns)
    rows = pc.binary_join_element_wise(*cells, between, null_handling="replace")
    if batch.num_columns == 1:
        rows = pc.if_else(pc.equal(rows, empty), quoted, rows)
    _, offsets, data = pc.binary_join_element_wise(rows, empty, newline).buffers()
    return bytes(memoryview(data)[: np.frombuffer(offsets, np.int32)[len(rows)]])


def json_objects(batch: Any, ending: bytes) -> bytes:
    text = bytearray()  # orjson gives even a short result kilobytes, so none is kept
    try:
        rows = batch.to_pylist(maps_as_pydicts="lossy")
    except OverflowError:
        raise DumpmillError("The answer has a time outside the years 1 to 9999; for JSON, cast it to TEXT.") from None
    for row in rows:
        text += orjson.dumps(row, _plain, orjson.OPT_NON_STR_KEYS)
        text += ending
    return bytes(text)


def _cells(column: Any, separator: str) -> Any:
    try:
        text = column.cast(pa.string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):
        text = optional_strings([value if value is None else str(value).encode() for value in column.to_pylist()])
    if pa.types.is_primitive(column.type) or pa.types.is_decimal(column.type):
        return text
    suspects = pc.match_substring_regex(text, NEEDS_CARE)
    if not suspects.true_count:
        return text
    mended = [delimited_cell(value, separator).encode() for value in text.filter(suspects).to_pylist()]
    return pc.replace_with_mask(text, suspects, strings(mended))


def _plain(value: object) -> object:
    return orjson.Fragment(f"{value:f}") if isinstance(value, Decimal) else str(value)
