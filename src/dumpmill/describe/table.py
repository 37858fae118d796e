"""A table as pieces, and a piece's columns as numbers. NaN stands for an empty cell."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray

from dumpmill.compression import spans
from dumpmill.errors import DumpmillError

Columns = list[NDArray[np.float64]]


class Unaligned(DumpmillError):
    """A piece ended inside quotes or before the header, so the file has to be read as one."""


@dataclass(frozen=True)
class Piece:
    name: str
    span: spans.Span
    """Of bytes in a CSV, and of row groups in Parquet."""


class Table(Protocol):
    columns: list[str]
    numeric: set[str]

    def pieces(self, size: int | None) -> list[Piece]: ...

    def read(self, piece: Piece) -> Iterator[Columns]: ...


def numeric_in(schema: Any) -> list[str]:
    kinds = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal, pa.types.is_null)
    return [field.name for field in schema if any(kind(field.type) for kind in kinds)]


def choose(name: str, schema: Any, wanted: Sequence[str]) -> tuple[list[str], set[str]]:
    # A delimiter at the end of each row makes a column with no name and no content.
    if all(field.name or pa.types.is_null(field.type) for field in schema):
        schema = pa.schema([field for field in schema if field.name] or schema)
    numeric = numeric_in(schema)
    for column in wanted or numeric or schema.names:
        if schema.names.count(column) != 1:
            if not column:
                raise DumpmillError(f"{name}: columns lack names; the first row has to be the header, and not a title.")
            problem = "more than one column" if column in schema.names else "no column"
            raise DumpmillError(f"{name} has {problem} named {column}; its columns are {', '.join(schema.names)}.")
    return list(dict.fromkeys(wanted or numeric or schema.names)), set(numeric)


def numbers_of(column: Any, numeric: bool) -> NDArray[np.float64]:
    """Built from buffers, because `to_numpy` imports pandas."""
    if pa.types.is_null(column.type) or not len(column):
        return np.empty(0)
    values = np.zeros(len(column))
    if numeric:
        column = column if column.type == pa.float64() else column.cast(pa.float64(), safe=False)
        values = np.frombuffer(column.buffers()[1], np.float64, len(column), 8 * column.offset)
    if not column.null_count:
        return values
    present = np.unpackbits(np.frombuffer(column.buffers()[0], np.uint8), bitorder="little")
    return np.where(present[column.offset :][: len(column)], values, np.nan)
