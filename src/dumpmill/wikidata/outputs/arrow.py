"""Columns as Arrow arrays, and those as Parquet files."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from numpy.typing import NDArray

from dumpmill import storage
from dumpmill.wikidata.shredding.memory import Mask, Numbers
from dumpmill.wikidata.shredding.text import Text, packed

_GROUP_BYTES = 32_000_000
# Nearly every value of these is new, so a dictionary would only cost time.
_UNIQUE = {"id", "statement", "hash", "snak_hash", "value", "value_string", "title", "url", "label"}
_SEARCHED = {"entity", "property", "shard"}


def strings(text: Text) -> Any:
    present = text.present
    if not present.any():
        return pa.nulls(len(text), pa.string())
    whole = present.all()
    data, ends = packed(text if whole else text[np.flatnonzero(present)])
    offsets = np.zeros(len(text) + 1, np.int32)
    offsets[1:] = ends if whole else np.cumsum(np.maximum(text.lengths, 0))
    buffers = [None if whole else _bits(present), pa.py_buffer(offsets), pa.py_buffer(data)]
    return pa.Array.from_buffers(pa.string(), len(text), buffers)


def numbers(values: NDArray[Any], present: Mask | None = None, kind: Any = None) -> Any:
    data = _bits(values) if values.dtype == np.bool_ else pa.py_buffer(np.ascontiguousarray(values))
    kind = kind or pa.from_numpy_dtype(values.dtype)
    return pa.Array.from_buffers(kind, len(values), [None if present is None else _bits(present), data])


def string_lists(rows: Numbers, values: Text, count: int) -> Any:
    """For each of so many rows, its values, which are in order."""
    offsets = np.searchsorted(rows, np.arange(count + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(numbers(offsets), strings(values))


def _bits(flags: Mask) -> Any:
    return pa.py_buffer(np.packbits(flags, bitorder="little"))


class TableWriter:
    """Makes no file unless it gets rows, or is `always` to."""

    def __init__(self, location: str, always: bool = False) -> None:
        self._location, self._always = location, always
        self._batches: list[Any] = []
        self._waiting = 0
        self._writer: Any = None
        self.rows = 0

    def write(self, columns: Mapping[str, Any]) -> None:
        batch = pa.RecordBatch.from_arrays(list(columns.values()), list(columns))
        if len(batch) or self._always:
            self._batches.append(batch)
            self.rows, self._waiting = self.rows + len(batch), self._waiting + batch.get_total_buffer_size()
        if self._waiting >= _GROUP_BYTES:
            self._flush()

    def close(self) -> None:
        self._flush()
        if self._writer:
            self._writer.close()
            self._file.close()

    def _flush(self) -> None:
        if not self._batches:
            return
        table = pa.Table.from_batches(self._batches)
        if not self._writer:
            self._file, names = storage.open_write(self._location), set(table.column_names)
            self._writer = pyarrow.parquet.ParquetWriter(
                self._file,
                table.schema,
                compression="zstd",
                compression_level=1,
                use_dictionary=sorted(names - _UNIQUE),
                write_statistics=sorted(names & _SEARCHED),
            )
        self._writer.write_table(table)
        self._batches, self._waiting = [], 0
