"""Reading a gzip file of any number of members, in bounded memory."""

from collections.abc import Iterator
from typing import IO

from dumpmill.compression.chunks import Chunk, Damage
from dumpmill.compression.gzip_members import MEMBER_START, Broken, find_member, read_pieces

__all__ = ["MEMBER_START", "read_span"]


def read_span(file: IO[bytes], start: int, end: int) -> Iterator[Chunk | Damage]:
    """Decode from the span's first member to the file's end. After damage, go on with the next member that decodes.

    A span owns the members that start in it and begin to decode, and whatever follows each up to the next such one.
    """
    first = find_member(file, start, end) if start else 0
    if first is None:
        return
    inside = True
    for piece in read_pieces(file, first):
        if isinstance(piece, Broken):
            yield Damage(piece.offset, "the gzip data", piece.cause, inside)
        elif piece[2]:
            inside = piece[0] < end
            yield Chunk(piece[1], piece[2], inside)
