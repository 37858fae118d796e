"""The pages of one shard of the store."""

from collections.abc import Collection, Iterator
from functools import partial
from itertools import compress

from dumpmill import storage
from dumpmill.parquet import open_parquet
from dumpmill.wikipedia.dump.page import Page
from dumpmill.wikipedia.dump.store import StoreShard

_BATCH_PAGES = 64  # few enough that they and their views stay in the processor's cache
_new_page = partial(tuple.__new__, Page)  # twice as fast as calling the class


def read_pages(shard: StoreShard, namespaces: Collection[int] | None, text: bool) -> Iterator[list[Page]]:
    """A shard's pages in these namespaces or all, in dump order, a few at a time."""
    columns = list(Page._fields if text else Page._fields[:-1])
    superseded = frozenset(shard.superseded)
    with storage.open_read(shard.path) as file:
        parquet = open_parquet(file)
        end = 0
        for group in range(parquet.num_row_groups):
            found = parquet.read_row_group(group, ["namespace"], use_threads=False).column(0).to_pylist()
            start, end = end, end + len(found)
            wanted = frozenset(found if namespaces is None else namespaces)
            keep = [namespace in wanted and row not in superseded for row, namespace in enumerate(found, start)]
            if not any(keep):
                continue
            table = parquet.read_row_group(group, columns, use_threads=False)
            for first in range(0, len(keep), _BATCH_PAGES):
                kept = keep[first : first + _BATCH_PAGES]
                values = [column.to_pylist() for column in table.slice(first, _BATCH_PAGES).columns]
                if not text:
                    values.append([""] * len(kept))
                yield list(map(_new_page, compress(zip(*values, strict=True), kept)))
