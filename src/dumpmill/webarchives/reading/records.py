"""Finding an archive's records, from any byte offset and past any damage.

FastWARC parses the headers. The framing is done here, because its iterator and warcio's can neither start in the middle
of a file nor go on after damage.
"""

import re
from collections.abc import Callable, Generator, Iterator
from typing import IO, Generic, TypeVar

from dumpmill.compression.chunks import CHUNK_BYTES, Damage
from dumpmill.compression.members import Codec, wiped
from dumpmill.webarchives.reading.headers import ARC_DESCRIPTION, GAP, HEADER_BYTES, Format, Header
from dumpmill.webarchives.reading.runs import NOWHERE, Runs

T = TypeVar("T")

Examine = Callable[[int, Header, bytes, int, int, Iterator[bytes] | None], T]
"""Takes a record's offset and header, and its block: `data`, `start`, `end`, and the rest if there is more."""

HELD_BYTES = 4 * CHUNK_BYTES
"""A longer block is streamed. How much happens to be at hand depends on where reading began, and never counts."""

_ENDINGS = (b"\r\n\r\n", b"\n")  # of a member that holds one record
_DESCRIPTION_BYTES = 1 << 16
_NO_DESCRIPTION = re.compile(rb"\0|\nHTTP/\d")
_OVERREACHES = "its length reaches into the next record"
_SKIP_GAP = re.compile(GAP).match


class RecordReader(Generic[T]):
    """Reads from a known record up to the first place at or after `end` where another reader can take over."""

    def __init__(
        self, file: IO[bytes], form: Format, codec: Codec | None, start: int, end: int, examine: Examine[T]
    ) -> None:
        self._runs = Runs(file, start, form, codec)
        self._form, self._end, self._examine = form, end, examine
        self._was_misled = False
        self.stopped_at: int | None = None
        """None if the file ended first."""

    def __iter__(self) -> Iterator[T | Damage]:
        runs, form = self._runs, self._form
        after_damage = False
        while started := runs.start_run():
            if started is not True:
                after_damage = True
                yield started
                continue
            if runs.begins and runs.offset >= self._end:
                self.stopped_at = runs.offset
                return
            at = self._seek_record(0) if after_damage and not runs.begins else 0
            after_damage, blank = False, 0
            while True:
                if not runs.ended and len(runs.data) - at < HEADER_BYTES:
                    runs.advance(at, HEADER_BYTES)
                    at = 0
                data = runs.data
                gap_start, at = at, _gap_end(data, at)
                blank += at - gap_start
                if at > gap_start and not runs.ended and len(data) - at < HEADER_BYTES:
                    continue
                if blank and (cause := wiped(blank, at_end=at == len(data))) and runs.base + at <= runs.doubt:
                    yield Damage(runs.offset_of(runs.base + at - blank), "the record", cause)
                if at == len(data) and runs.ended:
                    break
                blank = 0
                offset = runs.offset_of(runs.base + at)
                if not (header := form.parse(data, at)):
                    at = yield from self._skip_junk(at)
                    continue
                if offset >= self._end and not runs.codec:
                    self.stopped_at = offset
                    return
                end = header[0] + header[1]
                is_last = runs.ended and data[end : end + 5] in _ENDINGS
                if header[1] > HELD_BYTES:
                    at = yield from self._stream_block(offset, header)
                elif (is_last or self._is_end(data, end)) and end >= header[0] and runs.base + end <= runs.doubt:
                    yield self._examine(offset, header, data, header[0], end, None)
                    if is_last:
                        break
                    at = end
                else:
                    at = yield from self._settle_block(offset, header)

    def _is_end(self, data: bytes, end: int) -> bool:
        """Whether what follows a place shows that a block ends there."""
        if end > len(data):
            return False
        if self._runs.ended and _gap_end(data, end) == len(data):
            return True
        terminator = self._form.terminator
        return bool((terminator and data.startswith(terminator, end)) or self._form.begins(data, end))

    def _settle_block(self, offset: int, header: Header) -> Generator[T | Damage, None, int]:
        """Read a block that is not yet at hand or whose length is wrong, and return the index after it."""
        runs, length = self._runs, header[1]
        runs.advance(header[0] - 1, (HELD_BYTES if length < 0 else length) + HEADER_BYTES)
        data, end, cause = runs.data, 1 + length, None
        if length < 0 or not self._is_end(data, end):
            end = min(1 + HELD_BYTES if length < 0 else end, len(data))
            if (inner := self._form.search(data, 1, end)) >= 0:
                end, cause = 1 + len(data[1:inner].rstrip(b"\r\n")), _OVERREACHES
            elif length < 0:
                end = 1 + len(data[1:end].rstrip(b"\r\n"))
            elif end < 1 + length and not runs.ends_in_damage:
                cause = _cut_short(end - 1, length)
            if length < 0:
                cause = "its length is unreadable"
        if runs.base + end > runs.doubt or (runs.base + end == runs.doubt and end < 1 + length):
            return len(data)
        yield self._examine(offset, header, data, 1, end, None)
        if header[2] == ARC_DESCRIPTION:  # writers disagree on what its length covers
            near = min(len(data), end + _DESCRIPTION_BYTES)
            following = self._form.search(data, end, near)
            is_damaged = _NO_DESCRIPTION.search(data, end, following if following >= 0 else near)
            return end if is_damaged else self._seek_record(end)
        if cause:
            yield Damage(offset, "the record", cause)
        return end

    def _stream_block(self, offset: int, header: Header) -> Generator[T | Damage, None, int]:
        runs, length = self._runs, header[1]
        runs.advance(header[0], CHUNK_BYTES)
        start, end = runs.base, runs.base + length
        if self._was_misled:  # so look first, or each of many false lengths would cost the rest of the file
            if (inner := self._record_within(start, end)) is not None:
                yield Damage(offset, "the record", _OVERREACHES)
                return inner
            runs.rewind(start)

        def pieces() -> Iterator[bytes]:
            at = 0
            for position in range(start, end, CHUNK_BYTES):
                if len(runs.data) - at < CHUNK_BYTES:
                    runs.advance(at, CHUNK_BYTES)
                    at = 0
                if not (piece := runs.data[at : at + min(CHUNK_BYTES, end - position)]):
                    return
                at += len(piece)
                yield piece

        remaining = pieces()
        head = next(remaining, b"")
        result = self._examine(offset, header, head, 0, len(head), remaining)
        for _ in remaining:
            pass
        runs.advance(min(end - runs.base, len(runs.data)), HEADER_BYTES)
        reached = runs.base
        if reached < end or not self._is_end(runs.data, 0):
            if not runs.codec:
                if (inner := self._record_within(start, end)) is not None:
                    self._was_misled = True
                    yield Damage(offset, "the record", _OVERREACHES)
                    return inner
                runs.rewind(reached)
            elif reached == end:
                # Read on first, for the member's checksum will tell whether the block is to blame.
                at = yield from self._skip_junk(0)
                if end <= runs.doubt:
                    yield result
                return at
        if end <= runs.doubt:
            yield result
            if reached < end and not runs.ends_in_damage:
                yield Damage(offset, "the record", _cut_short(reached - start, length))
        return 0

    def _record_within(self, start: int, end: int) -> int | None:
        """In a plain file, the index of the first record inside a block whose end is none."""
        runs = self._runs
        runs.rewind(end - 1)
        runs.advance(0, 1 + HEADER_BYTES)
        if self._is_end(runs.data, 1):
            return None
        runs.rewind(start)
        inner = self._seek_record(0, end)
        return inner if inner < len(runs.data) and runs.base + inner < end else None

    def _skip_junk(self, at: int) -> Generator[Damage, None, int]:
        runs = self._runs
        start, sample = runs.base + at, runs.data[at : at + 20]
        at = self._seek_record(at + 1)
        # Damage that is about to be reported explains what comes just before it.
        if at < len(runs.data) or not runs.ends_in_damage:
            cause = f"{runs.base + at - start:,} bytes that begin with {sample!r} are no record"
            yield Damage(runs.offset_of(start), "the record", cause)
        return at

    def _seek_record(self, at: int, limit: int = NOWHERE) -> int:
        """The index in `data` of the run's next record, or else of its end or of a place past the limit."""
        runs = self._runs
        while True:
            sure = len(runs.data) if runs.ended else max(at, len(runs.data) - HEADER_BYTES)
            if (found := self._form.search(runs.data, at, sure)) >= 0:
                return found
            if runs.ended or runs.base + sure >= limit:
                return sure
            at = min(sure, 1)  # the line feed before a record is part of what shows it
            runs.advance(sure - at, CHUNK_BYTES)


def _gap_end(data: bytes, at: int) -> int:
    return _SKIP_GAP(data, at).end()  # type: ignore[union-attr]  # it matches the empty string


def _cut_short(present: int, length: int) -> str:
    return f"it is cut short after {present:,} of {length:,} bytes"
