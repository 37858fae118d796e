"""The members of a gzip file: finding one from any byte offset, and decoding them past damage."""

import re
import zlib
from collections.abc import Callable, Iterator
from typing import IO, NamedTuple

from isal import isal_zlib
from stringzilla import find

from dumpmill.compression.chunks import CHUNK_BYTES, PADDING, TRUNCATED

MEMBER_START = b"\x1f\x8b\x08"

GzipError: type[Exception] = isal_zlib.error  # type: ignore[assignment]  # the stubs take it for an instance

_READ_BYTES = 1 << 18
_FEED_BYTES = 1 << 14  # the decoder copies whatever it is fed beyond a member's end
_LONG_FEED_BYTES = 1 << 16  # for a member that has taken as many
_NAME_BYTES = 1 << 12  # and as many for a comment
_HEADER_BYTES = 12 + 0xFFFF + 2 * _NAME_BYTES + 2
_BARREN_BYTES = 1 << 17  # no real member takes so many to give its first byte
_GLANCE_BYTES = 1024
_GAP_BYTES = 64
_TAPE_BLOCK_BYTES = 10_240
_GZIP = 31
_HEADER_CRC, _EXTRA, _NAME, _COMMENT = 2, 4, 8, 16
_PADDING = re.compile(b"[%s]*" % PADDING)
_SIGNATURE = re.compile(MEMBER_START)
_MOST_OF_A_SIGNATURE = re.compile(rb"\x1f(?=\x8b|.\x08)|\x8b(?=\x08)", re.DOTALL)
# The top byte of a length under 16 MB, which ends the member before, and a header with at most one byte wrong.
_AFTER_A_MEMBER = re.compile(
    rb"\0(?:\x1f\x8b\x08.|(?:.\x8b\x08|\x1f.\x08|\x1f\x8b.)[\0\4\x08])....[\0\2\4][\0-\x13\xff]", re.DOTALL
)

Piece = tuple[int, int, bytes]
"""The offset of a member, the offset that decoding had reached, and decoded bytes. A member's first piece has equal
offsets. A member of less than `CHUNK_BYTES` is one piece, which is given only once its checksum has held."""

Accept = Callable[[bytes], object]
"""Whether a member whose content begins so can be one of the file's own, rather than gzip data stored inside one."""


class Broken(NamedTuple):
    member: int
    offset: int
    """No piece was given from beyond here."""
    cause: str
    remains: bytes = b""
    """What was decoded from `offset` up to the end of the file."""


def find_member(file: IO[bytes], start: int, end: int, accept: Accept = bool) -> int | None:
    """The first member that begins in [start, end), confirmed by inflating its first piece.

    Deflate stores incompressible data as it is, so a gzip file within a member passes too, unless `accept` refuses it.
    A reader that can meet such data compares this offset with where the reader of the span before it stopped.
    """
    candidates = _candidates(file, _SIGNATURE, start, end)
    return next((offset for offset in candidates if _is_confirmed(file, offset, accept)), None)


def read_pieces(file: IO[bytes], start: int = 0, accept: Accept = bool) -> Iterator[Piece | Broken]:
    """Decode from the member at `start` to the end of the file. Each damaged member gives one `Broken`."""
    resume: int | None = start
    while resume is not None:
        for piece in _decode(file, resume):
            if isinstance(piece, Broken):
                break
            yield piece
        else:
            return
        # A decoder that has lost its way can run on over the members that follow, even to the end of the file.
        after = _end_by_trailer(file, piece.member) if "checksum" in piece.cause else None
        resume = after or _next_member(file, max(piece.member + 1, piece.offset - CHUNK_BYTES), accept)
        if piece.cause == TRUNCATED:
            if resume is not None:
                piece = piece._replace(cause="the member is corrupt (it has no end)")
            else:
                yield piece.member, piece.offset, piece.remains
        if piece.offset > piece.member and piece.cause != TRUNCATED:
            piece = piece._replace(cause=f"{piece.cause}, and what it holds before this place may be altered too")
        yield piece


def wiped(blank_bytes: int, at_end: bool) -> str | None:
    """Disks and unfinished downloads leave zeros in place of data, and tapes only fill up their last block."""
    most = _TAPE_BLOCK_BYTES if at_end else _GAP_BYTES
    return f"{blank_bytes:,} bytes are blank, so whatever they held is lost" if blank_bytes > most else None


def _decode(file: IO[bytes], start: int) -> Iterator[Piece | Broken]:
    """Decode up to the first damage."""
    file.seek(start)
    base, at, packed, has_more = start, 0, b"", True
    member = offset = previous_end = start
    decoder, parts, room = None, [], CHUNK_BYTES
    while True:
        # No feed is cut short by the buffer's end, or the offsets of pieces would depend on where reading began.
        if has_more and len(packed) - at < (_LONG_FEED_BYTES if decoder else _HEADER_BYTES + _FEED_BYTES):
            base, at, packed = base + at, 0, packed[at:] + (more := file.read(_READ_BYTES))
            has_more = len(more) > 0
        stop = at + (_LONG_FEED_BYTES if base + at - member > _LONG_FEED_BYTES else _FEED_BYTES)
        if decoder is None:
            if not packed.startswith(MEMBER_START, at):
                if (padding := _PADDING.match(packed, at)) and padding.end() > at:
                    at = padding.end()
                    continue
                if not MEMBER_START.startswith(packed[at:stop]):
                    yield Broken(previous_end, previous_end, "no member starts here")
                    return
            if base + at > previous_end and (cause := wiped(base + at - previous_end, at_end=at == len(packed))):
                yield Broken(previous_end, previous_end, cause)
                return
            if at == len(packed):
                return
            member = offset = base + at
            if (body := _header_end(packed, at)) is None:
                yield Broken(member, offset, "the member is corrupt (its header has no end)")
                return
            # isal needs a header in one piece, and builds cheaper tables for a member that it sees to be short.
            if (stop := find(packed, MEMBER_START, body, body + _FEED_BYTES)) < 0:
                stop = body + _FEED_BYTES
            decoder = isal_zlib.decompressobj(_GZIP)
        feed = packed[at:stop]
        try:
            data = decoder.decompress(feed, room)
        except GzipError as error:
            yield Broken(member, offset, f"the member is corrupt ({error})")
            return
        parts.append(data)
        if decoder.eof:
            at += len(feed) - len(decoder.unused_data)
            yield member, offset, b"".join(parts)
            decoder, parts, room, previous_end = None, [], CHUNK_BYTES, base + at
            continue
        at += len(feed) - len(decoder.unconsumed_tail)
        room -= len(data)
        if not room:
            yield member, offset, b"".join(parts)
            parts, room, offset = [], CHUNK_BYTES, base + at
        elif not feed and not data:
            yield Broken(member, offset, TRUNCATED, b"".join(parts))
            return
        elif room == CHUNK_BYTES and offset == member and base + at - member > _BARREN_BYTES:
            yield Broken(member, offset, "the member is corrupt (it has no content)")
            return


def _header_end(data: bytes, member: int) -> int | None:
    """None if a name or comment is too long to be one."""
    at = member + 10
    if at > len(data) or not (flags := data[member + 3]):
        return at
    if flags & _EXTRA:
        at += 2 + int.from_bytes(data[at : at + 2], "little")
    for _ in range((flags & (_NAME | _COMMENT)).bit_count()):
        if (zero := data.find(0, at, at + _NAME_BYTES)) < 0:
            return None if at + _NAME_BYTES <= len(data) else len(data)
        at = zero + 1
    return at + (flags & _HEADER_CRC)


def _end_by_trailer(file: IO[bytes], member: int) -> int | None:
    """Where a member ends whose checksum failed, if half its trailer holds. No gzip data within it is then sought."""
    file.seek(member)
    file.seek(member + (_header_end(file.read(_HEADER_BYTES), 0) or 0))
    decoder, size, crc = zlib.decompressobj(-15), 0, 0
    while not decoder.eof:
        feed = decoder.unconsumed_tail or file.read(_FEED_BYTES)
        try:
            data = decoder.decompress(feed, CHUNK_BYTES)
        except zlib.error:
            return None
        if not feed and not data:
            return None
        size, crc = size + len(data), zlib.crc32(data, crc)
    end = file.seek(file.tell() - len(decoder.unused_data)) + 8
    trailer = file.read(8)
    holds = trailer[:4] == crc.to_bytes(4, "little") or trailer[4:] == (size % (1 << 32)).to_bytes(4, "little")
    return end if holds and size else None


def _candidates(file: IO[bytes], signature: re.Pattern[bytes], start: int, end: int | None = None) -> Iterator[int]:
    while end is None or start < end:
        file.seek(start)
        data = file.read(_READ_BYTES + len(MEMBER_START) - 1)
        for found in signature.finditer(data):
            if end is None or start + found.start() < end:
                yield start + found.start() - MEMBER_START.index(found[0])
        if len(data) <= _READ_BYTES:
            return
        start += _READ_BYTES


def _is_confirmed(file: IO[bytes], offset: int, accept: Accept) -> bool:
    piece = next(_decode(file, offset))
    data = piece.remains if isinstance(piece, Broken) else piece[2]
    return bool(data and accept(data))


def _next_member(file: IO[bytes], start: int, accept: Accept) -> int | None:
    """So that each of a row is reported, damaged members count too where their surroundings or start vouch."""
    for offset in _candidates(file, _MOST_OF_A_SIGNATURE, start):
        if offset < start:
            continue
        file.seek(offset - 1)
        around = file.read(_GLANCE_BYTES)
        if _AFTER_A_MEMBER.match(around) or (
            around.startswith(MEMBER_START, 1)
            and (_begins_well(around[1:], accept) or _is_confirmed(file, offset, accept))
        ):
            return offset
    return None


def _begins_well(packed: bytes, accept: Accept) -> bool:
    """Unlike isal, zlib stops at the limit, and so short of any damage further in."""
    try:
        data = zlib.decompressobj(_GZIP).decompress(packed, _GLANCE_BYTES // 4)
    except zlib.error:
        return False
    return len(data) == _GLANCE_BYTES // 4 and bool(accept(data))
