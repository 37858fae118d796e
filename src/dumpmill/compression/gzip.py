"""Reading a gzip file of any number of members, in bounded memory."""

from collections.abc import Iterator
from typing import IO

from dumpmill.compression.chunks import Chunk, Damage
from dumpmill.compression.gzip_members import MEMBER_START, Broken, read_pieces

__all__ = ["MEMBER_START", "read_members"]


def read_members(file: IO[bytes], start: int = 0) -> Iterator[Chunk | Damage]:
    """Decode from the member at `start` to the file's end. After damage, go on with the next member that decodes."""
    for piece in read_pieces(file, start):
        if isinstance(piece, Broken):
            yield Damage(piece.offset, "the gzip data", piece.cause)
        elif piece[2]:
            yield Chunk(piece[1], piece[2])
