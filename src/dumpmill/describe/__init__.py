"""Count, mean, standard deviation, minimum, quartiles and maximum of the columns of a large CSV or Parquet file.

Shards count how often each value occurs. So the quartiles are exact, and what is left after the pass is small wherever
values repeat; where they do not, the engine sorts them on disk.
"""

import math
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import chain
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet
from numpy.typing import NDArray

from dumpmill import storage
from dumpmill.cores import available_cores
from dumpmill.describe.reading import open_table
from dumpmill.describe.table import Columns, Piece, Table, Unaligned
from dumpmill.engine import Engine, Settings, open_engine
from dumpmill.parquet import open_parquet

Counts = tuple[NDArray[np.float64], NDArray[np.int64]]
"""Values in order, and how often each occurs."""

_FEW_VALUES = 1000  # a shard hands so many back itself
_HELD_VALUES = 4_000_000  # a file that cannot be cut is one shard, however large


class Summary(NamedTuple):
    """As pandas has them: the deviation is a sample's, and quartiles are interpolated. Empty cells do not count."""

    count: int  # type: ignore[assignment]
    mean: float = math.nan
    std: float = math.nan
    min: float = math.nan
    q1: float = math.nan
    median: float = math.nan
    q3: float = math.nan
    max: float = math.nan


class _Tally(NamedTuple):
    """Of one column in some rows."""

    cells: int
    mean: float
    squares: float
    counts: Counts | str
    """Or the file that holds them."""


def describe(
    location: str, columns: Sequence[str] = (), settings: Settings | None = None, work: str | None = None
) -> dict[str, Summary]:
    """Summarise the named columns, or all numeric ones. A column of text has only its count.

    The location is a file, a URL or a folder of Parquet files. A cluster's workers have to reach it and `work`.
    """
    settings = settings or Settings(threads=available_cores())
    table = open_table(location, columns)
    with tempfile.TemporaryDirectory(prefix="describe-", dir=work) as folder, closing(open_engine(settings)) as engine:
        tally = partial(_tally, table, folder)
        try:
            shards = list(engine.map(tally, table.pieces(settings.shard_bytes)))
        except Unaligned:
            shards = list(engine.map(tally, table.pieces(None)))
        by_column = zip(table.columns, zip(*chain(*shards), strict=True), strict=True)
        return {name: _summary(engine, folder, tallies, name in table.numeric) for name, tallies in by_column}


def _tally(table: Table, folder: str, piece: Piece) -> list[list[_Tally]]:
    batches, tallies = table.read(piece), list[list[_Tally]]()
    while any(found := _count(batches, len(table.columns))) or not tallies:
        prefix = f"{folder}/{piece.name}-{len(tallies)}"
        tallies.append([_tally_column(_added(each), f"{prefix}-{number}.parquet") for number, each in enumerate(found)])
    return tallies


def _count(batches: Iterator[Columns], columns: int) -> list[list[Counts]]:
    """Of as many batches as may be held."""
    found: list[list[Counts]] = [[] for _ in range(columns)]
    held = 0
    for batch in batches:
        for counted, values in zip(found, batch, strict=True):
            counted.append(np.unique(values[~np.isnan(values)], return_counts=True))
        if (held := held + sum(len(counted[-1][0]) for counted in found)) >= _HELD_VALUES:
            break
    return found


def _tally_column(counts: Counts, location: str) -> _Tally:
    values, times = counts
    cells = int(times.sum())
    with np.errstate(all="ignore"):
        mean = float((values * times).sum() / max(cells, 1))
        squares = float(((values - mean) ** 2 * times).sum())
    if len(values) <= _FEW_VALUES:
        return _Tally(cells, mean, squares, counts)
    _write(counts, location)
    return _Tally(cells, mean, squares, location)


def _summary(engine: Engine, folder: str, tallies: Sequence[_Tally], numeric: bool) -> Summary:
    cells = sum(tally.cells for tally in tallies)
    if not (cells and numeric):
        return Summary(cells)
    mean = sum(tally.mean * tally.cells for tally in tallies) / cells
    squares = sum(tally.squares + tally.cells * (tally.mean - mean) * (tally.mean - mean) for tally in tallies)
    places = [(cells - 1) * quarter / 4 for quarter in range(5)]
    ranks = {rounded(place) for place in places for rounded in (math.floor, math.ceil)}
    values = _values_at(ranks, _in_order(engine, folder, tallies))
    bounds = ((values[math.floor(place)], values[math.ceil(place)], place % 1) for place in places)
    quantiles = (low + (high - low) * part if low != high else low for low, high, part in bounds)
    return Summary(cells, mean, math.sqrt(squares / (cells - 1)) if cells > 1 else math.nan, *quantiles)


def _in_order(engine: Engine, folder: str, tallies: Sequence[_Tally]) -> Iterator[Counts]:
    few = _added([tally.counts for tally in tallies if not isinstance(tally.counts, str)])
    files = [tally.counts for tally in tallies if isinstance(tally.counts, str)]
    if not files:
        yield few
        return
    _write(few, f"{folder}/few.parquet")
    tables = {"counts": [*files, f"{folder}/few.parquet"]}
    for location in engine.sql("SELECT value, times FROM counts ORDER BY value", tables, f"{folder}/sorted"):
        with storage.open_read(location) as file:
            for batch in open_parquet(file).iter_batches(1 << 20):
                values, times = (column.buffers()[1] for column in batch.columns)
                yield np.frombuffer(values, np.float64, len(batch)), np.frombuffer(times, np.int64, len(batch))


def _values_at(ranks: Iterable[int], ordered: Iterable[Counts]) -> dict[int, float]:
    found, passed = {}, 0
    for values, times in ordered:
        ends = passed + np.cumsum(times)
        for rank in (rank for rank in ranks if len(ends) and passed <= rank < ends[-1]):
            found[rank] = float(values[np.searchsorted(ends, rank, side="right")])
        passed += int(times.sum())
    return found


def _added(counts: Sequence[Counts]) -> Counts:
    values = np.concatenate([np.empty(0), *(values for values, _ in counts)])
    times = np.concatenate([np.empty(0, np.int64), *(times for _, times in counts)])
    order = np.argsort(values, kind="stable")
    distinct, starts = np.unique(values[order], return_index=True)
    return distinct, np.add.reduceat(times[order], starts)


def _write(counts: Counts, location: str) -> None:
    arrays: list[Any] = [
        pa.Array.from_buffers(pa.from_numpy_dtype(each.dtype), len(each), [None, pa.py_buffer(each)]) for each in counts
    ]
    with storage.open_write(location) as file:
        pyarrow.parquet.write_table(pa.Table.from_arrays(arrays, ["value", "times"]), file, use_dictionary=False)
