"""Sets of entity ids. All of Wikidata's take 30 MB, so any set can go to every worker."""

from collections.abc import Iterable, Iterator

import numpy as np

from dumpmill import storage
from dumpmill.wikidata.shredding.memory import Mask, Numbers
from dumpmill.wikidata.shredding.text import Text

_WORDS_AT_ONCE = 1 << 15


class IdSet:
    """A bitmap over the codes of `Text.id_codes`, of which only the words that hold any are kept."""

    def __init__(self, codes: Iterable[Numbers] = ()) -> None:
        self._places, self._words = np.zeros(1, np.int64), np.zeros(1, np.int64)
        for some in codes:
            self.add(some)

    def add(self, codes: Numbers) -> None:
        codes = np.sort(codes[codes > 0])
        places, words = np.concatenate([self._places, codes >> 6]), np.concatenate([self._words, 1 << (codes & 63)])
        order = np.argsort(places, kind="stable")  # which only has to merge two runs
        starts = _run_starts(places := places[order])
        self._places, self._words = places[starts], np.bitwise_or.reduceat(words[order], starts)

    @classmethod
    def of(cls, ids: Iterable[str]) -> "IdSet":
        return cls([codes_of(ids)])

    def __len__(self) -> int:
        return int(np.bitwise_count(self._words.view(np.uint64)).sum())

    def __iter__(self) -> Iterator[Numbers]:
        """The codes, some at a time."""
        for start in range(0, len(self._words), _WORDS_AT_ONCE):
            words = self._words[start : start + _WORDS_AT_ONCE]
            bits = np.flatnonzero(np.unpackbits(words.view(np.uint8), bitorder="little"))
            yield self._places[start + (bits >> 6)] << 6 | bits & 63

    def holds(self, codes: Numbers) -> Mask:
        found = np.searchsorted(self._places, codes >> 6, side="right") - 1
        held: Mask = (self._places[found] == codes >> 6) & (self._words[found] >> (codes & 63) & 1 == 1)
        return held

    def save(self, location: str) -> None:
        storage.write_bytes(location, np.stack([self._places, self._words]).tobytes())

    @classmethod
    def load(cls, location: str) -> "IdSet":
        loaded = cls()
        loaded._places, loaded._words = np.frombuffer(storage.read_bytes(location), np.int64).reshape(2, -1)
        return loaded


def distinct(codes: Numbers) -> Numbers:
    """In order. `np.unique` hashes them, which takes many times as long."""
    codes = np.sort(codes)
    return codes[_run_starts(codes)]


def _run_starts(ordered: Numbers) -> Numbers:
    return np.flatnonzero(np.diff(ordered, prepend=-1))


def codes_of(ids: Iterable[str]) -> Numbers:
    return Text.of([id.encode() for id in ids]).id_codes()
