"""What a file is, from its content alone, and where reading can begin in the middle of it."""

from typing import IO

from dumpmill.compression import zstd
from dumpmill.compression.chunks import CHUNK_BYTES
from dumpmill.compression.gzip import GZIP, MEMBER_START
from dumpmill.compression.members import Broken, Codec, find_member, read_pieces, resembles
from dumpmill.webarchives.reading.headers import ARC, HEADER_BYTES, WARC, Format
from dumpmill.webarchives.reading.volumes import NoArchive
from dumpmill.webarchives.reading.zip_directory import ENTRY_START

_SOUGHT_BYTES = 16 * CHUNK_BYTES  # how far into a file with a damaged start a record is looked for
_ZSTD_WINDOW_BYTES = 1 << 27  # as much as `zstd -d` allows unasked


def identify(file: IO[bytes]) -> tuple[Format, Codec | None]:
    """An archive's format and its compression."""
    file.seek(0)
    stored = head = file.read(HEADER_BYTES)
    if not head:
        raise NoArchive("it is empty")
    likely: Codec | None = None
    if resembles(stored, MEMBER_START):
        likely = GZIP
    elif any(resembles(stored, start) for start in zstd.STARTS):
        likely = zstd.zstd_of(file, _ZSTD_WINDOW_BYTES)
    codec, cause = likely if likely and stored.startswith(likely.starts) else None, None
    if codec:
        # Frames that hold a dictionary or an index have no content.
        if not (first := next((piece for piece in read_pieces(file, codec) if piece[2]), None)):
            raise NoArchive("it is empty once unpacked")
        head, cause = (first.remains, first.cause) if isinstance(first, Broken) else (first[2], None)
    for form in (WARC, ARC):
        if form.opens(head):
            return form, codec
    # The earliest record decides, since later ones may lie in an archive that was crawled.
    found, end = None, _SOUGHT_BYTES
    for each in (likely,) if likely else (GZIP, zstd.Zstd(window_bytes=_ZSTD_WINDOW_BYTES), None):
        for form in (WARC, ARC):
            if (start := first_record(file, form, each, 1, end)) is not None:
                found, end = (form, each), start
    if found:
        return found
    if codec:
        if head.startswith((MEMBER_START, *zstd.STARTS)):
            raise NoArchive("it is compressed twice, so unpack it once")
        if cause == zstd.LONG_WINDOW or (cause == zstd.NO_DICTIONARY and stored.startswith(zstd.FRAME_START)):
            raise NoArchive(cause)  # such a file is not damaged
        for form in (WARC, ARC):
            # Its first record is damaged, or split among members, or lost with the only member.
            if not head or form.search(head, 0, len(head)) >= 0 or b"WARC/".startswith(head[:5]):
                return form, codec
    if head.startswith(ENTRY_START):
        raise NoArchive("it is a zip file that is cut off, damaged or inside another, and no record is stored in it")
    raise NoArchive(f"it is no ARC, WARC or WACZ file, but begins with {head[:20]!r}")


def first_record(file: IO[bytes], form: Format, codec: Codec | None, start: int, end: int) -> int | None:
    """Where in [start, end) reading can seemingly begin. The place may lie in an archive that is a record's payload."""
    if codec:
        return find_member(file, codec, start, end, form.opens)
    for block in range(start - 1, end - 1, CHUNK_BYTES):
        file.seek(block)
        size = min(CHUNK_BYTES, end - 1 - block)
        data = file.read(size + HEADER_BYTES)
        if (found := form.search(data, 1, size + 1)) >= 0:
            return block + found
        if len(data) <= size:
            break
    return None
