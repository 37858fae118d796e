"""What reading a span of a file gives: decoded bytes, and the places where there are none."""

from typing import NamedTuple

CHUNK_BYTES = 1 << 20
PADDING = b"\0\r\n\t "  # what tapes and transfers leave after the last stream
TRUNCATED = "the file is truncated, and ends in the middle of its compressed data"


class Chunk(NamedTuple):
    """Decoded bytes."""

    offset: int  # in the file as stored
    data: bytes
    inside: bool = True  # false once reading has gone past the span's end
    verbatim: bool = False  # data[i] is the file's byte offset + i


class Damage(NamedTuple):
    """A stretch that cannot be decoded. Of all a file's spans, exactly one has it inside."""

    offset: int
    what: str
    cause: str
    inside: bool = True
