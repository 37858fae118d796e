"""Reading a gzip file of any number of members, in bounded memory."""

from collections.abc import Generator, Iterator
from typing import IO

from isal import igzip_lib

from dumpmill.compression.chunks import CHUNK_BYTES, PADDING, TRUNCATED, Chunk, Damage

MEMBER_START = b"\x1f\x8b\x08"

_READ_BYTES = 1 << 16


def read_members(file: IO[bytes]) -> Iterator[Chunk | Damage]:
    """Decode the whole file. After damage, go on with the next member that decodes."""
    start: int | None = 0
    in_damage = False
    while start is not None:
        for item in _read_from(file, start):
            if isinstance(item, int):
                start = item
                continue
            if isinstance(item, Chunk) or not in_damage:
                yield item
            in_damage = isinstance(item, Damage)
        start = _find_member(file, start + 1) if in_damage else None


def _read_from(file: IO[bytes], start: int) -> Generator[Chunk | Damage | int]:
    """Decode up to the first damage, giving each member's offset before its data."""
    file.seek(start)
    offset, packed = start, b""
    while packed or (packed := file.read(_READ_BYTES)):
        if packed[0] in PADDING:
            stripped = packed.lstrip(PADDING)
            offset, packed = offset + len(packed) - len(stripped), stripped
            continue
        yield offset
        decoder = igzip_lib.IgzipDecompressor(igzip_lib.DECOMP_GZIP)
        while not decoder.eof:
            if decoder.needs_input and not (packed or (packed := file.read(_READ_BYTES))):
                yield Damage(file.tell(), "the gzip data", TRUNCATED)
                return
            if packed:
                offset = file.tell() - len(packed)
            try:
                data = decoder.decompress(packed, CHUNK_BYTES)
            except igzip_lib.IsalError as error:  # type: ignore[misc]  # the stubs miss its base class
                # Only a member's end has a checksum, so the damage may lie well before this place.
                cause = f"the member is corrupt ({error}), and what it holds before this place may be altered too"
                yield Damage(offset, "the gzip data", cause)
                return
            packed = b""
            if data:
                yield Chunk(offset, data)
        packed = decoder.unused_data
        offset = file.tell() - len(packed)


def _find_member(file: IO[bytes], start: int) -> int | None:
    while True:
        file.seek(start)
        data = file.read(CHUNK_BYTES + len(MEMBER_START))
        if (index := data.find(MEMBER_START)) >= 0:
            return start + index
        if len(data) <= CHUNK_BYTES:
            return None
        start += CHUNK_BYTES
