"""Reading the result of a query."""

from collections.abc import Iterable, Iterator
from typing import Any

from dumpmill import storage
from dumpmill.parquet import open_parquet


def read_rows(files: Iterable[str]) -> Iterator[tuple[Any, ...]]:
    """The rows of Parquet files, in order and in bounded memory."""
    for location in files:
        with storage.open_read(location) as file:
            for batch in open_parquet(file).iter_batches(use_threads=False):
                yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)
