"""Writing the page store's Parquet files."""

from array import array
from operator import lt
from typing import Self

import pyarrow as pa
import pyarrow.parquet as pq

from dumpmill import columns, storage
from dumpmill.wikipedia.dump.parsing import Row
from dumpmill.wikipedia.dump.part import Part

_GROUP_BYTES = 2_000_000  # of XML; readers hold one row group at a time
_SCHEMA = pa.schema(
    [
        pa.field("id", pa.int64(), nullable=False),
        pa.field("namespace", pa.int64(), nullable=False),
        pa.field("title", pa.string(), nullable=False),
        pa.field("redirect", pa.string()),
        pa.field("revision", pa.int64(), nullable=False),
        pa.field("timestamp", pa.string(), nullable=False),
        pa.field("text", pa.string(), nullable=False),
    ]
)


class StoreWriter:
    """Writes rows to numbered files of about `part_bytes` of XML each, and describes them in `parts`."""

    def __init__(self, prefix: str, part_bytes: float) -> None:
        self.parts: list[Part] = []
        self._prefix = prefix
        self._part_bytes = part_bytes
        self._part: _PartWriter | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._close_part()

    def add(self, rows: list[Row], xml_bytes: int) -> None:
        if not rows:
            return
        self._part = self._part or _PartWriter(f"{self._prefix}-{len(self.parts):05}")
        self._part.add(rows, xml_bytes)
        if self._part.size >= self._part_bytes:
            self._close_part()

    def _close_part(self) -> None:
        part, self._part = self._part, None
        if part:
            self.parts.append(part.close())


class _PartWriter:
    def __init__(self, stem: str) -> None:
        self._name = stem.rpartition("/")[2]
        self.size = 0
        self._written = 0
        self._rows: list[Row] = []
        self._newest = ""
        self._ids = array("q")
        self._file = storage.open_write(f"{stem}.parquet")
        self._writer = pq.ParquetWriter(
            self._file,
            _SCHEMA,
            compression="lz4",
            use_dictionary=["namespace"],
            write_statistics=["id", "namespace"],
            store_schema=False,
        )

    def add(self, rows: list[Row], xml_bytes: int) -> None:
        self._rows += rows
        self.size += xml_bytes
        if self.size - self._written >= _GROUP_BYTES:
            self._write_group()

    def close(self) -> Part:
        with self._file, self._writer:
            self._write_group()
        ids = self._ids
        ascending = all(map(lt, ids, ids[1:]))
        return Part(self._name, self.size, len(ids), min(ids), max(ids), ascending, self._newest)

    def _write_group(self) -> None:
        rows, self._rows, self._written = self._rows, [], self.size
        if not rows:
            return
        ids, namespaces, titles, redirects, revisions, timestamps, texts = zip(*rows, strict=True)
        self._ids.extend(ids)
        self._newest = max(self._newest, max(timestamps).decode())
        arrays = [
            columns.integers(ids),
            columns.integers(namespaces),
            columns.strings(titles),
            columns.optional_strings(redirects),
            columns.integers(revisions),
            columns.strings(timestamps),
            columns.strings(texts),
        ]
        self._writer.write_table(pa.Table.from_arrays(arrays, schema=_SCHEMA))
