"""Handing bzip2 blocks to an engine's workers, and getting bulky results back."""

import mmap
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from typing import NamedTuple, TypeVar

from isal import isal_zlib

from dumpmill.cores import available_cores
from dumpmill.engine import Engine
from dumpmill.engine.local import LocalEngine

S = TypeVar("S")
R = TypeVar("R")

PLAIN_BYTES = 2_000_000  # a block stands for up to 46 MB, but for more than this only if it is mostly runs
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
        return cls(content, False) if len(content) <= PLAIN_BYTES else cls(isal_zlib.compress(content, 1), True)

    def content(self) -> bytes:
        return isal_zlib.decompress(self.data) if self.deflated else self.data


class Shelves:
    """Memory shared with forked workers, since a pipe would cost as much as decoding. Others send parcels."""

    _memory: mmap.mmap | None = None

    def __init__(self) -> None:
        self._memory = mmap.mmap(-1, _SHELVES_PER_CORE * available_cores() * PLAIN_BYTES)
        self._free = list(range(0, len(self._memory), PLAIN_BYTES))

    def __getstate__(self) -> None:
        """A copy that travels has no memory."""

    def reserve(self) -> int | None:
        return self._free.pop() if self._free else None

    def put(self, shelf: int | None, content: bytes) -> Parcel | int:
        """On a worker. Returns what `take` needs."""
        if self._memory is None or shelf is None or len(content) > PLAIN_BYTES:
            return Parcel.of(content)
        self._memory[shelf : shelf + len(content)] = content
        return len(content)

    def take(self, shelf: int | None, receipt: Parcel | int) -> bytes:
        if shelf is not None:
            self._free.append(shelf)
        if isinstance(receipt, Parcel):
            return receipt.content()
        assert self._memory is not None and shelf is not None
        return self._memory[shelf : shelf + receipt]


def map_in_groups(engine: Engine, function: Callable[[list[S]], list[R]], items: Iterable[S], size: int) -> Iterator[R]:
    """Give each local task `size` items, and a cluster's more. A single task starts no workers."""
    remaining = iter(items)
    size *= 1 if isinstance(engine, LocalEngine) else _REMOTE_FACTOR
    groups = iter(lambda: list(islice(remaining, size)), [])
    first = list(islice(groups, 2))
    for results in engine.map(function, first if len(first) < 2 else chain(first, groups)):
        yield from results
