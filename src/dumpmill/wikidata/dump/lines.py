"""Cutting decoded bytes into runs of whole lines, and parsing those.

A span owns the lines that follow a line feed inside it, and the file's first span also the first line.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from dumpmill.compression.chunks import Chunk, Damage
from dumpmill.wikidata.dump.reading import Reading
from dumpmill.wikidata.shredding.batch import Batch, laid_out
from dumpmill.wikidata.shredding.kernels import find_lines
from dumpmill.wikidata.shredding.memory import Bytes, Mask, Numbers, address_of, allocate
from dumpmill.wikidata.shredding.prefilter import Prefilter
from dumpmill.wikidata.shredding.text import Text, packed

RUN_BYTES = 7_000_000  # parsed at once: enough to outweigh the calls, and not much more than the processor's cache
MAX_LINE_BYTES = 50_000_000  # Wikidata's largest entities have about 5 MB

_USUAL_LINE_BYTES = 500
_ID = re.compile(rb'"id" ?: ?"([QPL][0-9]+)"')


@dataclass
class Run:
    buffer: Bytes
    size: int
    spans: Numbers
    """Each entity's start and end in the buffer."""
    offsets: Numbers
    """Where each is in the file; in a compressed file, roughly."""
    garbled: Mask
    """Which are not UTF-8."""

    def __len__(self) -> int:
        return len(self.spans)

    @property
    def lines(self) -> Text:
        return Text(address_of(self.buffer) + self.spans[:, 0], self.spans[:, 1] - self.spans[:, 0], self.buffer)

    def only(self, lines: slice | Numbers | Mask) -> "Run":
        return Run(self.buffer, self.size, self.spans[lines], self.offsets[lines], self.garbled[lines])

    def sifted(self, reading: Reading, prefilter: Prefilter) -> "Run":
        """The lines that have to be parsed. The others count as read."""
        wanted = self.only(prefilter.passes(self.buffer, self.spans) | self.garbled)
        reading.lines += len(self) - len(wanted)
        return wanted

    def parse(self, reading: Reading) -> tuple[Batch, Numbers]:
        """The entities, and the line of each. Broken lines are reported."""
        lines = np.flatnonzero(~self.garbled)
        batch, refused = Batch.parse(self.buffer, self.size, self.spans[lines])
        faults = {int(lines[index]): cause for index, cause in refused.items()}
        for line in sorted([*faults, *np.flatnonzero(self.garbled).tolist()]):
            text = self.buffer.data[slice(*self.spans[line])]
            cause = faults.get(line) or f"it is not UTF-8, at byte {_first_garbled(text):,} of the line"
            named = _ID.search(text[:500])
            reading.report(int(self.offsets[line]), f"the line of {named[1].decode()}" if named else "a line", cause)
        reading.lines += len(batch)
        return batch, np.delete(lines, list(refused))


def gathered(runs: Iterable[Run]) -> Iterator[Run]:
    """The few lines of many runs, as runs that are worth a parse."""
    taken: list[tuple[Bytes, Numbers, Numbers, Mask]] = []
    size = 0

    def joined() -> Run:
        pieces, *columns = zip(*taken, strict=True)
        lengths, offsets, garbled = map(np.concatenate, columns)
        taken.clear()
        return Run(*laid_out(pieces, lengths), offsets, garbled)

    for run in filter(len, runs):
        lines = run.lines
        taken.append((packed(lines, b"\n")[0], lines.lengths, run.offsets, run.garbled))
        if (size := size + lines.size) >= RUN_BYTES:
            yield joined()
            size = 0
    if taken:
        yield joined()


def cut_runs(
    chunks: Iterable[Chunk | Damage], first: bool, reading: Reading, run_bytes: int = RUN_BYTES
) -> Iterator[Run]:
    """`first` says whether the chunks begin with the file."""
    pending = _Pending(reading)
    if first:
        pending.add(Chunk(0, b"\n"))
    for chunk in chunks:
        if isinstance(chunk, Damage):
            pending.unfinished.clear()
            yield from pending.take()
            if chunk.inside or not reading.skip_errors:
                reading.damaged = True
                reading.report(chunk.offset, chunk.what, chunk.cause)
        else:
            pending.add(chunk)
        if not (chunk.inside or pending.unfinished):
            break
        if pending.size >= run_bytes:
            yield from pending.take()
    else:
        pending.add(Chunk(0, b"\n", inside=False))
    yield from pending.take()


class _Piece(NamedTuple):
    data: memoryview
    offset: int
    verbatim: bool

    @classmethod
    def of(cls, chunk: Chunk, start: int, end: int | None = None) -> "_Piece":
        return cls(memoryview(chunk.data)[start:end], chunk.offset + chunk.verbatim * start, chunk.verbatim)


class _Pending:
    """Chunks that have not become a run yet. They are copied only once, with a line feed before and after each line."""

    def __init__(self, reading: Reading) -> None:
        self._reading = reading
        self._pieces: list[_Piece] = []
        self.size = 0
        self.unfinished: list[_Piece] = []
        self._line_bytes = 0

    def add(self, chunk: Chunk) -> None:
        first = chunk.data.find(b"\n")
        self._line_bytes += first if first >= 0 else len(chunk.data)
        if self.unfinished and self._line_bytes > MAX_LINE_BYTES:
            _, offset, verbatim = self.unfinished[0]
            self._reading.report(offset + verbatim, "a line", f"it is longer than {MAX_LINE_BYTES // 10**6} MB")
            self.unfinished.clear()
        if first >= 0:
            last = chunk.data.rfind(b"\n") if chunk.inside else first
            ended = [*self.unfinished, _Piece.of(chunk, 0 if self.unfinished else first, last + 1)]
            self._pieces += ended
            self.size += sum(len(piece.data) for piece in ended)
            self.unfinished, self._line_bytes = [_Piece.of(chunk, last)] * chunk.inside, len(chunk.data) - last - 1
        elif self.unfinished:
            self.unfinished.append(_Piece.of(chunk, 0))

    def take(self) -> Iterator[Run]:
        pieces, size = self._pieces, self.size
        self._pieces, self.size = [], 0
        buffer = allocate(2 * size)
        view, starts = buffer.data, [0]
        for piece in pieces:
            starts.append(starts[-1] + len(piece.data))
            view[starts[-2] : starts[-1]] = piece.data
        if len(lines := self._without_brackets(view, _lines_in(buffer, size))):
            places = np.array([(piece.offset, piece.verbatim) for piece in pieces], np.int64)
            which = np.searchsorted(starts, lines[:, 2], side="right") - 1
            offsets = places[which, 0] + places[which, 1] * (lines[:, 2] + 1 - np.take(starts, which))
            spans, garbled = np.ascontiguousarray(lines[:, :2]), lines[:, 3] > 0
            garbled[garbled] = [_first_garbled(view[start:end]) for start, end in spans[garbled].tolist()]
            yield Run(buffer, size, spans, offsets, garbled)

    def _without_brackets(self, view: memoryview, lines: Numbers) -> Numbers:
        kept = lines[:, 1] - lines[:, 0] > 3
        for line in np.flatnonzero(~kept):
            text = bytes(view[lines[line, 0] : lines[line, 1]])
            kept[line] = text.strip(b"[] ") != b""
            self._reading.open_arrays += 0 if kept[line] else text.count(b"[") - text.count(b"]")
        return lines[kept]


def _lines_in(buffer: Bytes, size: int) -> Numbers:
    lines = np.empty((size // _USUAL_LINE_BYTES, 4), np.int64)
    if (count := find_lines(address_of(buffer), size, lines)) > len(lines):
        find_lines(address_of(buffer), size, lines := np.empty((count, 4), np.int64))
    return lines[:count]


def _first_garbled(text: memoryview) -> int:
    """Counting from 1, and 0 if all is UTF-8."""
    try:
        str(text, "utf-8")
    except UnicodeDecodeError as error:
        return error.start + 1
    return 0
