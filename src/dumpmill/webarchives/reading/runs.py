"""An archive's decoded bytes, as runs: stretches that no record reaches out of.

A plain file is one run. In a compressed one, a run starts at each member that begins with a record, and after damage.
So a file that is compressed per record has a run per record, and a wrong length there never swallows the next record.
"""

import sys
from collections.abc import Iterator
from typing import IO

from dumpmill.compression.chunks import CHUNK_BYTES, TRUNCATED, Damage
from dumpmill.compression.members import Broken, Codec, Piece, read_pieces
from dumpmill.webarchives.reading.headers import Format

NOWHERE = sys.maxsize


class Runs:
    """Holds a part of the current run in `data`. Positions count from the start of the run."""

    def __init__(self, file: IO[bytes], start: int, form: Format, codec: Codec | None) -> None:
        self._file, self._begins, self.codec = file, form.begins, codec
        self._pieces = read_pieces(file, codec, start, form.opens) if codec else _plain(file, start)
        self._next = next(self._pieces, None)
        self._member = self._member_position = -1
        self._upcoming_begins = False
        self.data = b""
        self.base = 0
        """The position of `data[0]`."""
        self.offset = start
        """Where the run starts in the file."""
        self.begins = False
        """Whether the run starts with a record."""
        self.ended = True
        """Whether `data` reaches to the end of the run."""
        self.doubt = NOWHERE
        """The position from which the bytes come from a damaged member."""

    def start_run(self) -> Damage | bool:
        """Go on to the next run, if there is one, or past the damage that comes first."""
        while not self.ended:
            self.advance(len(self.data))
        piece = self._next
        if piece is None:
            return False
        if isinstance(piece, Broken):
            self._next, self._upcoming_begins = next(self._pieces, None), False
            assert self.codec
            return Damage(piece.member, f"the {self.codec.name} {self.codec.unit}", piece.cause)
        self.offset, self.base, self.doubt = piece[0], 0, NOWHERE
        self.begins = self._upcoming_begins or bool(self._begins(piece[2], 0))
        self.data = self._take(piece, 0)
        return True

    def advance(self, keep_from: int, wanted: int = 1) -> None:
        """Drop `data` up to an index, and read on until it holds so many bytes or the run has ended."""
        parts = [self.data[keep_from:]] if keep_from < len(self.data) else []
        self.base += keep_from
        held = len(self.data) - keep_from
        while held < wanted and not self.ended:
            assert self._next and not isinstance(self._next, Broken)
            parts.append(self._take(self._next, self.base + held))
            held += len(parts[-1])
        self.data = b"".join(parts)

    def rewind(self, position: int) -> None:
        """Only a plain file can do this."""
        self._pieces = _plain(self._file, self.offset + position)
        self._next = next(self._pieces, None)
        self.data, self.base, self.ended = b"", position, self._next is None

    def offset_of(self, position: int) -> int:
        return self.offset if self.codec else self.offset + position

    @property
    def ends_in_damage(self) -> bool:
        return self.ended and isinstance(self._next, Broken)

    def _take(self, piece: Piece, position: int) -> bytes:
        member, offset, data = piece
        if member == offset:
            self._member, self._member_position = member, position
        self._next = upcoming = next(self._pieces, None)
        if upcoming is None:
            self.ended = True
        elif isinstance(upcoming, Broken):
            self.ended = True
            if upcoming.cause != TRUNCATED:
                self.doubt = self._member_position if upcoming.member == self._member else position + len(data)
        else:
            self.ended = self._upcoming_begins = upcoming[0] == upcoming[1] and bool(self._begins(upcoming[2], 0))
        return data


def _plain(file: IO[bytes], start: int) -> Iterator[Piece | Broken]:
    file.seek(start)
    offset = start
    while data := file.read(CHUNK_BYTES):
        yield start, offset, data
        offset += len(data)
