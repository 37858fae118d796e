"""Handing bzip2 blocks to an engine's workers, and getting bulky results back."""

import mmap
from collections.abc import Callable, Generator, Iterable
from functools import partial
from itertools import chain, islice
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
_SHELVES_PER_CORE = 16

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
    try:
        for results in engine.map(partial(_run, function), chain(first, groups)):
            yield from results
    except WorkerKilled:  # which promises kept shards, and bzip2 has none
        raise ChildProcessError("A worker process was killed, most likely for lack of memory.") from None


def _run(function: Callable[[S], R], items: list[S]) -> list[R]:
    return [function(item) for item in items]


class Shelves:
    """Memory into which forked workers decode, a block to a shelf. A pipe would cost as much as decoding."""

    _memory = memoryview(b"")

    def __init__(self) -> None:
        self._memory = memoryview(mmap.mmap(-1, _SHELVES_PER_CORE * available_cores() * _PLAIN_BYTES))
        self._free = list(range(0, len(self._memory), _PLAIN_BYTES))

    def __getstate__(self) -> None:
        """A copy that travels has no memory."""

    def reserve(self) -> int | None:
        return self._free.pop() if self._free else None

    def room(self, shelf: int | None) -> memoryview:
        """It is empty for other workers, and where no shelf was free."""
        return self._memory[:0] if shelf is None else self._memory[shelf : shelf + _PLAIN_BYTES]

    def release(self, shelf: int | None) -> None:
        if shelf is not None:
            self._free.append(shelf)
