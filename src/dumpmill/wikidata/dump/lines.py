"""Cutting decoded bytes into runs of whole lines, and parsing those.

A span owns the lines that follow a line feed inside it, and the file's first span also the first line.
"""

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from dumpmill.compression.chunks import Chunk, Damage
from dumpmill.wikidata.dump.reading import Reading
from dumpmill.wikidata.shredding.batch import Batch
from dumpmill.wikidata.shredding.memory import Bytes, Numbers, allocate
from dumpmill.wikidata.shredding.prefilter import Prefilter

RUN_BYTES = 7_000_000  # parsed at once: enough to outweigh the calls, and not much more than the processor's cache
MAX_LINE_BYTES = 200_000_000  # Wikidata's largest entities have about 5 MB

_AROUND = b" \t\r\n,\0"
_ID = re.compile(rb'"id" ?: ?"([QPL][0-9]+)"')


@dataclass
class Run:
    buffer: Bytes
    size: int
    spans: Numbers
    """Each entity's start and end in the buffer."""
    offsets: Numbers
    """Where each is in the file; in a compressed file, roughly."""
    is_ascii: bool

    def __len__(self) -> int:
        return len(self.spans)

    def line(self, index: int) -> bytes:
        start, end = self.spans[index]
        return self.buffer[start:end].tobytes()

    def only(self, lines: slice | Numbers) -> "Run":
        return Run(self.buffer, self.size, self.spans[lines], self.offsets[lines], self.is_ascii)

    def sifted(self, reading: Reading, prefilter: Prefilter) -> "Run":
        """The lines that have to be parsed. The others count as read."""
        wanted = prefilter.passes(self.buffer, self.spans)
        wanted[list(self._not_utf8())] = True
        reading.lines += len(self) - int(wanted.sum())
        return self.only(np.flatnonzero(wanted))

    def parse(self, reading: Reading) -> tuple[Batch, Numbers]:
        """The entities, and the line of each. Broken lines are reported."""
        faults = self._not_utf8()
        lines = np.delete(np.arange(len(self)), list(faults))
        batch, refused = Batch.parse(self.buffer, self.size, self.spans[lines])
        faults |= {int(lines[index]): cause for index, cause in refused.items()}
        for line, cause in sorted(faults.items()):
            named = _ID.search(self.line(line)[:500])
            reading.report(int(self.offsets[line]), f"the line of {named[1].decode()}" if named else "a line", cause)
        reading.lines += len(self) - len(faults)
        return batch, np.delete(lines, list(refused))

    def _not_utf8(self) -> dict[int, str]:
        faults = {}
        for line, (start, end) in enumerate(() if self.is_ascii else self.spans.tolist()):
            try:
                str(self.buffer.data[start:end], "utf-8")
            except UnicodeDecodeError as error:
                faults[line] = f"it is not UTF-8, at byte {error.start + 1:,} of the line"
        return faults


def cut_runs(
    chunks: Iterable[Chunk | Damage], first: bool, reading: Reading, run_bytes: int = RUN_BYTES
) -> Iterator[Run]:
    """`first` says whether the chunks begin with the file."""
    pending = _Pending(reading, first)
    for chunk in chunks:
        if isinstance(chunk, Damage):
            pending.drop_line()
            yield from pending.take()
            if chunk.inside or not reading.skip_errors:
                reading.damaged = True
                reading.report(chunk.offset, chunk.what, chunk.cause)
        else:
            pending.add(chunk)
        if not (chunk.inside or pending.in_line):
            break
        if pending.size >= run_bytes:
            yield from pending.take()
    else:
        pending.add(Chunk(0, b"\n", inside=False))
    yield from pending.take()


class _Pending:
    """Chunks that have not become a run yet. They are copied only once."""

    def __init__(self, reading: Reading, first: bool) -> None:
        self._reading = reading
        self._pieces: list[memoryview] = []
        self._lines: list[tuple[int, int, int]] = []
        self._start = self._offset = 0  # of the line that has not ended
        self._is_ascii = self._last_is_ascii = True
        self.size = 0
        self.in_line = first

    def add(self, chunk: Chunk) -> None:
        data, at = chunk.data, 0
        while (end := data.find(b"\n", at)) >= 0:
            if self.in_line:
                self._lines.append((self._start, self.size + end, self._offset))
            at = end + 1
            self._start, self._offset, self.in_line = self.size + at, chunk.offset + chunk.verbatim * at, chunk.inside
            if not chunk.inside:
                data = data[:at]
        is_ascii = data.isascii()
        self._is_ascii &= is_ascii
        self._last_is_ascii = is_ascii and (at > 0 or self._last_is_ascii)
        self._pieces.append(memoryview(data))
        self.size += len(data)
        if self.in_line and self.size - self._start > MAX_LINE_BYTES:
            self._reading.report(self._offset, "a line", f"it is longer than {MAX_LINE_BYTES // 10**6} MB")
            self.drop_line()

    def drop_line(self) -> None:
        self.in_line = False

    def take(self) -> Iterator[Run]:
        if not self._lines and self.in_line:
            return
        size = self._lines[-1][1] + 1 if self._lines else 0
        buffer, filled, rest = allocate(2 * size), 0, []
        view = buffer.data
        for piece in self._pieces:
            count = min(len(piece), size - filled)
            view[filled : filled + count] = piece[:count]
            filled += count
            if count < len(piece) and self.in_line:
                rest.append(piece[count:])
        lines = np.array([found for line in self._lines if (found := self._entity(view, *line))], np.int64)
        if len(lines):
            yield Run(buffer, size, np.ascontiguousarray(lines[:, :2]), lines[:, 2], self._is_ascii)
        self._pieces, self._lines, self._is_ascii = rest, [], self._last_is_ascii
        self._start, self.size = self._start - size, sum(map(len, rest))

    def _entity(self, view: memoryview, start: int, end: int, offset: int) -> tuple[int, int, int] | None:
        """A line without what the array puts around it; None if nothing is left."""
        while end > start and view[end - 1] in _AROUND:
            end -= 1
        if view[start] != ord("{"):
            start += 3 * (bytes(view[start : start + 3]) == codecs.BOM_UTF8)
            while start < end and view[start] in _AROUND:
                start += 1
        if end - start < 4 and not (brackets := bytes(view[start:end])).strip(b"[] "):
            self._reading.open_arrays += brackets.count(b"[") - brackets.count(b"]")
            return None
        return start, end, offset
