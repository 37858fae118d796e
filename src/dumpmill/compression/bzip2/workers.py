"""Handing bzip2 blocks to an engine's workers, and getting bulky results back."""

import mmap
import pickle
from collections.abc import Callable, Generator, Iterable
from functools import partial
from itertools import chain, islice
from types import SimpleNamespace
from typing import NamedTuple, TypeVar

from isal import isal_zlib

from dumpmill.cores import available_cores
from dumpmill.engine import Engine
from dumpmill.engine.local import LocalEngine
from dumpmill.engine.pool import WorkerKilled

S = TypeVar("S")
R = TypeVar("R")

_PLAIN_BYTES = 2_000_000  # a block stands for up to 46 MB, but for more than this only if it is mostly runs
_REMOTE_FACTOR = 8  # a task on a cluster costs about as much as a block
_SHELVES_PER_CORE = 4
_SHELF_BYTES = 9_000_000

# Once it has seen this much freed, glibc keeps a block's buffers for the next one. That saves a third of decoding.
bytes(30_000_000)


class Parcel(NamedTuple):
    """A block's content in transit, in bounded space."""

    data: bytes
    deflated: bool

    @classmethod
    def of(cls, content: bytes) -> "Parcel":
        return cls(content, False) if len(content) <= _PLAIN_BYTES else cls(isal_zlib.compress(content, 1), True)

    def content(self) -> bytes:
        return isal_zlib.decompress(self.data) if self.deflated else self.data


def map_in_groups(engine: Engine, function: Callable[[S], R], items: Iterable[S], size: int) -> Generator[R]:
    """Give each local task `size` items, and a cluster's more. A single task starts no workers."""
    remaining = iter(items)
    size *= 1 if isinstance(engine, LocalEngine) else _REMOTE_FACTOR
    groups = iter(lambda: list(islice(remaining, size)), [])
    first = list(islice(groups, 2))
    if len(first) < 2:
        yield from map(function, chain(*first))
        return
    shelves = _Shelves()
    tasks = ((shelves.reserve(), group) for group in chain(first, groups))
    try:
        for shelf, receipt in engine.map(partial(_run, function, shelves), tasks):
            yield from shelves.take(shelf, receipt)
    except WorkerKilled:  # which promises kept shards, and bzip2 has none
        raise ChildProcessError("A worker process was killed, most likely for lack of memory.") from None


class _Shelves:
    """Memory in which forked workers leave their results. Other workers return them as usual.

    A pipe would cost as much as decoding.
    """

    _memory: mmap.mmap | None = None

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _SHELVES_PER_CORE * available_cores() * _SHELF_BYTES)
        self._free = list(range(0, len(self._memory), _SHELF_BYTES))

    def __getstate__(self) -> None:
        """A copy that travels has no memory."""

    def reserve(self) -> int | None:
        return self._free.pop() if self._free else None

    def put(self, shelf: int | None, results: list[R]) -> list[R] | int:
        """On a worker. Returns what `take` needs."""
        if self._memory is None or shelf is None:
            return results
        pieces: list[bytes] = []
        pickle.dump(results, SimpleNamespace(write=pieces.append))  # unlike `dumps`, copies no long bytes
        if sum(map(len, pieces)) > _SHELF_BYTES:
            return results
        self._memory.seek(shelf)
        return sum(map(self._memory.write, pieces))

    def take(self, shelf: int | None, receipt: list[R] | int) -> list[R]:
        if shelf is not None:
            self._free.append(shelf)
        if isinstance(receipt, list):
            return receipt
        assert self._memory is not None and shelf is not None
        return list(pickle.loads(memoryview(self._memory)[shelf : shelf + receipt]))


def _run(
    function: Callable[[S], R], shelves: _Shelves, task: tuple[int | None, list[S]]
) -> tuple[int | None, list[R] | int]:
    shelf, items = task
    return shelf, shelves.put(shelf, [function(item) for item in items])
