"""Writing one shard's rows of the revisions table."""

from contextlib import ExitStack
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from dumpmill import columns, storage
from dumpmill.wikipedia.dump.history import RevisionRow

_GROUP_ROWS = 50_000


def revisions_location(prefix: str) -> str:
    return f"{prefix}.revisions.parquet"


class RevisionWriter:
    """Leaves no file where there are no rows."""

    def __init__(self, prefix: str) -> None:
        self.rows = 0
        self._location = revisions_location(prefix)
        self._group: list[RevisionRow] = []
        self._writer: Any = None
        self._open = ExitStack()

    def add(self, row: RevisionRow) -> None:
        self.rows += 1
        self._group.append(row)
        if len(self._group) == _GROUP_ROWS:
            self._write_group()

    def close(self) -> None:
        with self._open:
            if self._group:
                self._write_group()

    def _write_group(self) -> None:
        pages, revisions, parents, times, contributors, sizes, sha1s = zip(*self._group, strict=True)
        self._group = []
        arrays = [
            columns.integers(pages),
            columns.integers(revisions),
            columns.optional_integers(parents),
            columns.integers(times),
            columns.optional_strings(contributors),
            columns.optional_integers(sizes),
            columns.optional_strings(sha1s),
        ]
        table = pa.Table.from_arrays(arrays, RevisionRow._fields)
        if not self._writer:
            file = self._open.enter_context(storage.open_write(self._location))
            self._writer = self._open.enter_context(pq.ParquetWriter(file, table.schema, compression="lz4"))
        self._writer.write_table(table)
