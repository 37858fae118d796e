"""The members of a gzip file or the frames of a zstd file: finding one from any offset, and decoding past damage."""

import re
from collections.abc import Callable, Generator, Iterator
from operator import eq
from typing import IO, NamedTuple, Protocol

from dumpmill.compression.chunks import CHUNK_BYTES, PADDING, TRUNCATED, Chunk, Damage

FEED_BYTES = 1 << 14  # a decoder copies whatever it is fed beyond a member's end

_READ_BYTES = 1 << 18
_LONG_FEED_BYTES = 1 << 16  # for a member that has taken as many
_BARREN_BYTES = 1 << 18  # no real member takes so many to give its first byte
_GAP_BYTES = 64
_TAPE_BLOCK_BYTES = 10_240
_PADDING = re.compile(b"[%s]*" % PADDING)

Piece = tuple[int, int, bytes]
"""The offset of a member, the offset that decoding had reached, and decoded bytes. A member's first piece has equal
offsets. A member of less than `CHUNK_BYTES` is one piece, which is given only once its checksum has held."""

Accept = Callable[[bytes], object]
"""Whether a member whose content begins so can be one of the file's own, rather than data stored inside one."""


class Undecodable(Exception):
    """Its argument is the whole cause."""


class Decoder(Protocol):
    """Of one member, in the manner of zlib's. It may give a little more than it is asked for."""

    @property
    def eof(self) -> bool: ...
    @property
    def unused_data(self) -> bytes: ...
    @property
    def unconsumed_tail(self) -> bytes: ...
    def decompress(self, feed: bytes, most: int, /) -> bytes: ...


class Codec(Protocol):
    name: str
    unit: str
    """What the format calls a member."""
    error: type[Exception]
    signature: bytes
    starts: tuple[bytes, ...]
    """The signature, and those of members that have no content, however long they are."""
    most_of_a_signature: re.Pattern[bytes]
    """Matches the first intact byte of a signature that may have one wrong."""
    header_bytes: int

    def begin(self, packed: bytes, at: int) -> tuple[Decoder, int]:
        """The decoder for the member at an index, and where its first feed should end."""

    def end_of(self, file: IO[bytes], member: int) -> int | None:
        """Where a member ends whose checksum failed, if that is certain. No data stored within it is then sought."""

    def vouches(self, file: IO[bytes], offset: int, accept: Accept) -> bool:
        """Whether a member begins at an offset after the first, even if it is damaged."""


class Broken(NamedTuple):
    member: int
    offset: int
    """No piece was given from beyond here."""
    cause: str
    remains: bytes = b""
    """What was decoded from `offset` up to the end of the file."""


def find_member(file: IO[bytes], codec: Codec, start: int, end: int, accept: Accept = bool) -> int | None:
    """The first member that begins in [start, end), confirmed by decoding its first piece.

    Incompressible data is stored as it is, so a compressed file within a member passes too, unless `accept` refuses it.
    A reader that can meet such data compares this offset with where the reader of the span before it stopped.
    """
    candidates = _candidates(file, codec.signature, re.compile(re.escape(codec.signature)), start, end)
    return next((offset for offset in candidates if _is_confirmed(file, codec, offset, accept)), None)


def read_pieces(file: IO[bytes], codec: Codec, start: int = 0, accept: Accept = bool) -> Iterator[Piece | Broken]:
    """Decode from the member at `start` to the end of the file. Each damaged member gives one `Broken`."""
    resume: int | None = start
    while resume is not None:
        if not (piece := (yield from _decode(file, codec, resume))):
            return
        # A decoder that has lost its way can run on over the members that follow, even to the end of the file.
        after = codec.end_of(file, piece.member) if "checksum" in piece.cause else None
        resume = after or _next_member(file, codec, max(piece.member + 1, piece.offset - CHUNK_BYTES), accept)
        if piece.cause == TRUNCATED:
            if resume is not None:
                piece = piece._replace(cause=f"the {codec.unit} is corrupt (it has no end)")
            else:
                yield piece.member, piece.offset, piece.remains
        if piece.offset > piece.member and piece.cause != TRUNCATED:
            piece = piece._replace(cause=f"{piece.cause}, and what it holds before this place may be altered too")
        yield piece


def read_span(file: IO[bytes], codec: Codec, start: int, end: int) -> Iterator[Chunk | Damage]:
    """Decode from the span's first member to the file's end. After damage, go on with the next member that decodes.

    A span owns the members that start in it and begin to decode, and whatever follows each up to the next such one.
    """
    first = find_member(file, codec, start, end) if start else 0
    if first is None:
        return
    inside = True
    for piece in read_pieces(file, codec, first):
        if isinstance(piece, Broken):
            yield Damage(piece.offset, f"the {codec.name} data", piece.cause, inside)
        elif piece[2]:
            inside = piece[0] < end
            yield Chunk(piece[1], piece[2], inside)


def resembles(data: bytes, signature: bytes) -> bool:
    """Whether data begins with a signature, of which one byte may be wrong."""
    return sum(map(eq, data, signature)) >= len(signature) - 1


def wiped(blank_bytes: int, at_end: bool) -> str | None:
    """Disks and unfinished downloads leave zeros in place of data, and tapes only fill up their last block."""
    most = _TAPE_BLOCK_BYTES if at_end else _GAP_BYTES
    return f"{blank_bytes:,} bytes are blank, so whatever they held is lost" if blank_bytes > most else None


def _decode(file: IO[bytes], codec: Codec, start: int) -> Generator[Piece, None, Broken | None]:
    """Decode up to the first damage, and return that."""
    file.seek(start)
    base, at, packed, has_more = start, 0, b"", True
    starts, begin, ahead = codec.starts, codec.begin, codec.header_bytes + _LONG_FEED_BYTES
    member = offset = previous_end = start
    parts: list[bytes] = []
    decoder, room = None, CHUNK_BYTES
    while True:
        # No feed is cut short by the buffer's end, or the offsets of pieces would depend on where reading began.
        if has_more and len(packed) - at < ahead:
            base, at, packed = base + at, 0, packed[at:] + (more := file.read(_READ_BYTES))
            has_more = len(more) > 0
        if decoder is None:
            if not packed.startswith(starts, at):
                if (padding := _PADDING.match(packed, at)) and padding.end() > at:
                    at = padding.end()
                    continue
                if not codec.signature.startswith(packed[at : at + FEED_BYTES]):
                    return Broken(previous_end, previous_end, f"no {codec.unit} starts here")
            if base + at > previous_end and (cause := wiped(base + at - previous_end, at_end=at == len(packed))):
                return Broken(previous_end, previous_end, cause)
            if at == len(packed):
                return None
            member = offset = base + at
        try:
            if decoder is None:
                decoder, stop = begin(packed, at)
                first_byte = packed[at]
            else:
                stop = at + (_LONG_FEED_BYTES if base + at - member > _LONG_FEED_BYTES else FEED_BYTES)
            data = decoder.decompress(feed := packed[at:stop], room)
        except Undecodable as error:
            return Broken(member, offset, str(error))
        except codec.error as error:
            return Broken(member, offset, f"the {codec.unit} is corrupt ({error})")
        if decoder.eof:
            at += len(feed) - len(decoder.unused_data)
            yield member, offset, b"".join([*parts, data]) if parts else data
            decoder, parts, room, previous_end = None, [], CHUNK_BYTES, base + at
            continue
        at += len(feed) - len(decoder.unconsumed_tail)
        if data:
            parts.append(data)
            room -= len(data)
            if room <= 0:
                yield member, offset, b"".join(parts)
                parts, room, offset = [], CHUNK_BYTES, base + at
        elif not feed:
            return Broken(member, offset, TRUNCATED, b"".join(parts))
        elif not parts and offset == member and base + at - member > _BARREN_BYTES and first_byte == codec.signature[0]:
            return Broken(member, offset, f"the {codec.unit} is corrupt (it has no content)")


def _candidates(
    file: IO[bytes], signature: bytes, pattern: re.Pattern[bytes], start: int, end: int | None = None
) -> Iterator[int]:
    while end is None or start < end:
        file.seek(start)
        data = file.read(_READ_BYTES + len(signature) - 1)
        for found in pattern.finditer(data):
            if end is None or start + found.start() < end:
                yield start + found.start() - signature.index(found[0])
        if len(data) <= _READ_BYTES:
            return
        start += _READ_BYTES


def _is_confirmed(file: IO[bytes], codec: Codec, offset: int, accept: Accept) -> bool:
    try:
        data = next(_decode(file, codec, offset))[2]
    except StopIteration as stop:
        data = stop.value.remains
    return bool(data and accept(data))


def _next_member(file: IO[bytes], codec: Codec, start: int, accept: Accept) -> int | None:
    """So that each of a row is reported, damaged members count too where their surroundings or start vouch."""
    for offset in _candidates(file, codec.signature, codec.most_of_a_signature, start):
        if offset < start:
            continue
        file.seek(offset)
        is_signed = file.read(len(codec.signature)) == codec.signature
        if codec.vouches(file, offset, accept) or (is_signed and _is_confirmed(file, codec, offset, accept)):
            return offset
    return None
