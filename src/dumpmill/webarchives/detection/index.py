"""Finds the first of a thousand magics that holds, while running hardly any of them.

Each cue about bytes at fixed offsets is a bit. A table per offset tells which bits each value of that byte leaves
standing, so a few dozen ANDs rule out nearly all. The cues that need a search are tried only as far as they outrank
what that has found.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import reduce
from operator import and_, getitem, itemgetter

from stringzilla import find

from dumpmill.webarchives.detection.clauses import SEEN_BYTES, Search
from dumpmill.webarchives.detection.registry import Magic

_LEADING_BYTES = 6  # always looked at, since most magics differ there
_SHORT_BYTES = 256  # up to here, one search for all the literals is cheaper than one for each

_entry: Callable[[list[int], int], int] = getitem

Bytes = Mapping[int, Collection[int]]


class MagicIndex:
    def __init__(self, magics: Sequence[Magic]) -> None:
        self._magics = magics
        fixed: list[tuple[int, Bytes]] = []
        self._searches: list[tuple[int, bytes, int, int, bool]] = []
        for rank, magic in enumerate(magics):
            for cue in magic.clause.cues():
                if isinstance(cue, Search):
                    self._searches.append((rank, *cue))
                elif min(cue, default=0) <= SEEN_BYTES:
                    fixed.append((rank, cue))
        self._folded_bytes = max((end for _, _, _, end, folded in self._searches if folded), default=0)
        literals = sorted({re.escape(literal.lower()) for _, literal, *_ in self._searches if literal})
        self._any_literal = re.compile(b"|".join(literals)).search
        self._blind_searches = [search for search in self._searches if not search[1]]
        self._ranks = [rank for rank, _ in fixed]
        cues = [cue for _, cue in fixed]
        offsets = _offsets(cues)
        tables = _tables(cues, offsets)
        # For data that ends before each offset: what the zeros from there on leave standing, and what has to be read.
        self._reaches = [
            (reduce(and_, (table[0] for table in tables[count:]), -1), tables[:count], itemgetter(*offsets[:count]))
            for count in range(_LEADING_BYTES, len(offsets) + 1)
        ]
        self._later_offsets = offsets[_LEADING_BYTES:]

    def match(self, data: bytes) -> str | None:
        magics, size = self._magics, len(data)
        beyond, tables, read = self._reaches[bisect_left(self._later_offsets, size)]
        standing = reduce(and_, map(_entry, tables, read(data.ljust(_LEADING_BYTES, b"\0"))), beyond)
        best = len(magics)
        while standing:
            lowest = standing & -standing
            rank = self._ranks[lowest.bit_length() - 1]
            if magics[rank].clause.holds(data):
                best = rank
                break
            standing ^= lowest
        searches = self._searches if size > _SHORT_BYTES or self._any_literal(data.lower()) else self._blind_searches
        lower = data[: self._folded_bytes].lower() if searches else b""
        for rank, literal, start, end, folded in searches:
            if rank >= best:
                break
            found = not literal or (start < size and find(lower if folded else data, literal, start, end) >= 0)
            if found and magics[rank].clause.holds(data):
                return magics[rank].mime
        return magics[best].mime if best < len(magics) else None


def _offsets(cues: Sequence[Bytes]) -> list[int]:
    """Few offsets, such that each cue has a telling byte at one of them."""
    chosen = set(range(_LEADING_BYTES))
    waiting = [{offset for offset, values in cue.items() if len(values) < 128 and 0 not in values} for cue in cues]
    waiting = [telling or set(cue) for telling, cue in zip(waiting, cues, strict=True)]
    for telling in sorted(filter(None, waiting), key=max):
        if not telling & chosen:
            chosen.add(max(telling))
    return sorted(chosen)


def _tables(cues: Sequence[Bytes], offsets: Sequence[int]) -> list[list[int]]:
    everything = (1 << len(cues)) - 1
    concerned: dict[int, int] = defaultdict(int)
    allowing = {offset: [0] * 256 for offset in offsets}
    for bit, cue in enumerate(cues):
        for offset in cue.keys() & allowing.keys():
            concerned[offset] |= 1 << bit
            for value in cue[offset]:
                allowing[offset][value] |= 1 << bit
    return [[everything ^ concerned[offset] | bits for bits in allowing[offset]] for offset in offsets]
