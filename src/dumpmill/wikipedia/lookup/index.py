"""Where each title is in the page store.

A small store's titles are simply read. A large one's are sorted once, into blocks of which a look-up reads one.
"""

import logging
import os
from bisect import bisect_right
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing
from functools import cached_property, partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dumpmill import columns, fingerprint, storage
from dumpmill.cores import available_cores
from dumpmill.engine import Settings, Step, StepPlan, read_manifests
from dumpmill.parquet import open_parquet
from dumpmill.wikipedia.dump.page import Page
from dumpmill.wikipedia.dump.store import PageStore, StoreShard

log = logging.getLogger(__name__)

MOST_UNSORTED_PAGES = 500_000
_BLOCK_TITLES = 2048
_SORTED = "SELECT * FROM titles ORDER BY title, shard, place"

Table = Any
"""A `pyarrow.Table` of entries."""


class Entry(NamedTuple):
    title: str
    namespace: int
    redirect: str | None
    shard: int
    place: int
    """Its row in the shard."""


class Index:
    def __init__(self, shards: Sequence[StoreShard]) -> None:
        self._shards = shards

    def entries(self, titles: Collection[str]) -> list[Entry]:
        """A page that was moved while the dump was written can leave its title in it twice."""
        if not (titles and self._shards):
            return []
        table = self._around(titles)
        wanted = columns.strings([title.encode() for title in titles])
        return [Entry(**row) for row in table.filter(pc.is_in(table["title"], value_set=wanted)).to_pylist()]

    def neighbours(self, titles: Collection[str]) -> list[str]:
        """At least those that sort near the given ones."""
        return self._around(titles)["title"].to_pylist() if self._shards else []

    def page(self, entry: Entry) -> Page:
        with storage.open_read(self._shards[entry.shard].path) as file:
            parquet, group, place = open_parquet(file), 0, entry.place
            while place >= (rows := parquet.metadata.row_group(group).num_rows):
                group, place = group + 1, place - rows
            (row,) = parquet.read_row_group(group, Page._fields, use_threads=False).slice(place, 1).to_pylist()
        return Page(**row)

    def _around(self, titles: Collection[str]) -> Table:
        return self._all

    @cached_property
    def _all(self) -> Table:
        return pa.concat_tables(_entries_of(shard, number) for number, shard in enumerate(self._shards))


class _SortedIndex(Index):
    def __init__(self, shards: Sequence[StoreShard], location: str, firsts: list[str]) -> None:
        super().__init__(shards)
        self._location, self._firsts = location, firsts

    def _around(self, titles: Collection[str]) -> Table:
        blocks = {max(bisect_right(self._firsts, title) - 1, 0) for title in titles}
        # A title that stands twice may end the block before.
        blocks |= {block - 1 for block in blocks if block and self._firsts[block] in titles}
        with storage.open_read(self._location) as file:
            reader = pa.ipc.open_file(file, options=pa.ipc.IpcReadOptions(use_threads=False))
            return pa.Table.from_batches(map(reader.get_batch, sorted(blocks)))


def open_index(store: PageStore, folder: str, manifest: Path) -> Index:
    """The folder and the manifest are where a sorted index is kept."""
    if store.pages <= MOST_UNSORTED_PAGES:
        return Index(store.shards)
    plan = StepPlan("titles", folder, fingerprint.key(store.shards, store.sources, Entry._fields))
    if not _is_current(manifest, plan):
        with os.fdopen(storage.lock(manifest.with_suffix(".lock"))):
            if not _is_current(manifest, plan):
                log.warning("Sorting %s titles, which is done only once.", f"{store.pages:,}")
                step = Step(plan, Settings(threads=available_cores()), manifest)
                with closing(step.engine):
                    _sort_titles(step, store.shards)
    done = read_manifests([manifest])
    return _SortedIndex(store.shards, f"{done.folder}/titles.arrow", done.summary["firsts"])


def _is_current(manifest: Path, plan: StepPlan) -> bool:
    return manifest.is_file() and read_manifests([manifest]).key == plan.key


def _sort_titles(step: Step, shards: Sequence[StoreShard]) -> None:
    scratch = f"{step.folder}/scratch"
    unsorted = list(step.engine.map(partial(_write_entries, scratch), list(enumerate(shards))))
    firsts, schema = [], _entries_of(shards[0], 0).schema
    options = pa.ipc.IpcWriteOptions(compression="lz4", use_threads=False)
    with (
        storage.open_write(f"{step.folder}/titles.arrow") as file,
        pa.ipc.new_file(file, schema, options=options) as writer,
    ):
        for block in _blocks(step.sql("scratch/sorted", _SORTED, {"titles": unsorted})):
            firsts.append(block["title"][0].as_py())
            writer.write_batch(block.cast(schema))
    storage.remove(scratch)
    step.finish(firsts=firsts)


def _blocks(files: Sequence[str]) -> Iterator[Any]:
    for location in files:
        with storage.open_read(location) as file:
            yield from open_parquet(file).iter_batches(_BLOCK_TITLES, use_threads=False)


def _write_entries(folder: str, numbered: tuple[int, StoreShard]) -> str:
    number, shard = numbered
    with storage.open_write(location := f"{folder}/{shard.name}.parquet") as file:
        pq.write_table(_entries_of(shard, number), file, use_dictionary=["namespace", "shard"])
    return location


def _entries_of(shard: StoreShard, number: int) -> Table:
    with storage.open_read(shard.path) as file:
        table = open_parquet(file).read(Entry._fields[:3], use_threads=False)
    places = np.delete(np.arange(len(table)), shard.superseded)
    table = table.take(columns.integers(places)) if shard.superseded else table
    table = table.append_column("shard", columns.integers(np.full(len(places), number)))
    return table.append_column("place", columns.integers(places))
