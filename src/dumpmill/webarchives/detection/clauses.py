"""The tests that magics are made of, each with the cues that let an index rule it out without running it."""

import re
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple, Protocol

import regex
from stringzilla import find

from dumpmill.errors import DumpmillError
from dumpmill.webarchives.detection.values import translate_regex

SEEN_BYTES = 1 << 16

_FEW_OFFSETS = 32  # are cheaper as a cue each than as a search
_REGEX_BYTES = 8192  # what an expression sees from each offset
_REGEX_SECONDS = 10


class Search(NamedTuple):
    """A literal lies within `data[start:end]`. The empty one stands for no knowledge."""

    literal: bytes
    start: int
    end: int
    folded: bool = False
    """In the data's lower case."""


Cue = Search | Mapping[int, Collection[int]]
"""A search, or the values that some bytes must have, by their offset."""


class Clause(Protocol):
    size: int
    """Of magics with one priority, the larger is tried first."""

    def holds(self, data: bytes) -> bool: ...

    def cues(self) -> list[Cue]:
        """Whenever the clause holds, so does one of these."""


class Literal:
    """Bytes, under a mask, at any offset from `start` to `end`. Tika pads the data with zeros for all but the first."""

    def __init__(self, value: bytes, mask: bytes, folded: bool, start: int, end: int) -> None:
        self.size = max(len(value), len(mask))
        self._mask = mask.ljust(self.size, b"\xff")
        self._value = bytes(byte & bits for byte, bits in zip(value.ljust(self.size, b"\0"), self._mask, strict=True))
        self._folded, self._start, self._offsets = folded, start, range(start, end + 1)
        self._stop = end + self.size
        self._masked = None
        if self._mask.strip(b"\xff"):
            classes = (b"[%s]" % re.escape(bytes(self._allowed(index))) for index in range(self.size))
            self._masked = re.compile(b"".join(each if each != b"[]" else b"(?!)" for each in classes))
        self._padded = self._stop - start if self._masked or self._value.endswith(b"\0") else 0

    def holds(self, data: bytes) -> bool:
        if len(data) < self._start + self.size:
            return False
        window = data[self._start : self._stop].ljust(self._padded, b"\0")
        if self._masked:
            return bool(self._masked.search(window))
        return bool(find(window.lower() if self._folded else window, self._value) >= 0)

    def cues(self) -> list[Cue]:
        if len(self._offsets) <= _FEW_OFFSETS:
            allowed = [self._allowed(index) for index in range(self.size)]
            return [dict(enumerate(allowed, offset)) for offset in self._offsets]
        return [Search(b"" if self._masked else self._value.rstrip(b"\0"), self._start, self._stop, self._folded)]

    def _allowed(self, index: int) -> list[int]:
        value, bits = self._value[index], self._mask[index]
        if bits == 0xFF and not self._folded:
            return [value]
        masked = bytes(byte & bits for byte in range(256))
        return [byte for byte, seen in enumerate(masked.lower() if self._folded else masked) if seen == value]


class Pattern:
    """A regular expression that matches from any offset from `start` to `end`, on data that is padded with zeros."""

    def __init__(self, source: bytes, start: int, end: int) -> None:
        self.size = len(source)
        translated, self._literal = translate_regex(source)
        self._regex = regex.compile(translated)
        self._source = source.decode(errors="replace")
        self._start, self._range, self._stop = start, end - start, end + _REGEX_BYTES

    def holds(self, data: bytes) -> bool:
        window = data[self._start : self._stop].ljust(self._stop - self._start, b"\0")
        if len(data) < self._start or (self._literal and find(window, self._literal) < 0):
            return False
        try:
            return self._is_in(window)
        except TimeoutError:
            cause = f"takes over {_REGEX_SECONDS} s on one payload, so write it with less backtracking"
            raise DumpmillError(f"The registry's expression {self._source!r} {cause}.") from None

    def _is_in(self, window: bytes) -> bool:
        if not self._range:
            return bool(self._regex.match(window, timeout=_REGEX_SECONDS))
        at = 0
        while (found := self._regex.search(window, at, timeout=_REGEX_SECONDS)) and (
            at := found.start()
        ) <= self._range:
            if self._regex.match(window, at, at + _REGEX_BYTES, timeout=_REGEX_SECONDS):
                return True
            at += 1
        return False

    def cues(self) -> list[Cue]:
        if self._range:
            return [Search(self._literal.rstrip(b"\0"), self._start, self._stop)]
        return [{self._start: [byte for byte in range(256) if self._regex.match(bytes([byte]), partial=True)]}]


class Both:
    def __init__(self, first: Clause, second: Clause) -> None:
        self.size = first.size + second.size
        self._first, self._second = first, second

    def holds(self, data: bytes) -> bool:
        return self._first.holds(data) and self._second.holds(data)

    def cues(self) -> list[Cue]:
        return min(self._first.cues(), self._second.cues(), key=_searches)


class AtLeast:
    def __init__(self, count: int, clauses: Sequence[Clause]) -> None:
        if not 0 < count <= len(clauses):
            raise ValueError(f"minShouldMatch is {count}, with {len(clauses)} matches inside")
        self.size = max(clause.size for clause in clauses)
        self._count, self._clauses = count, clauses

    def holds(self, data: bytes) -> bool:
        missing = self._count
        for clause in self._clauses:
            missing -= clause.holds(data)
            if not missing:
                return True
        return False

    def cues(self) -> list[Cue]:
        # One of any n - count + 1 clauses has to hold, so the dearest others can be left out.
        by_cost = sorted((clause.cues() for clause in self._clauses), key=_searches)
        return [cue for cues in by_cost[: len(by_cost) - self._count + 1] for cue in cues]


def _searches(cues: Sequence[Cue]) -> int:
    return sum(isinstance(cue, Search) for cue in cues)
