"""Reading a zstd file from its start, in bounded memory."""

from collections.abc import Iterator
from typing import IO

from dumpmill.compression.chunks import TRUNCATED, Chunk, Damage

FRAME_START = b"\x28\xb5\x2f\xfd"
SKIPPABLE_START = b"\x50\x2a\x4d\x18"  # pzstd begins with one

_FEED_BYTES = 1 << 14  # the decoder's output cannot be limited, so its input is
_WINDOW_BYTES = 1 << 31  # zstd --long=31


def read_frames(file: IO[bytes]) -> Iterator[Chunk | Damage]:
    """Decode up to the first damage."""
    import zstandard

    frames = zstandard.ZstdDecompressor(max_window_size=_WINDOW_BYTES)
    decoder, offset, packed = None, 0, b""
    while packed or (packed := file.read(_FEED_BYTES)):
        decoder = decoder or frames.decompressobj()
        try:
            data = decoder.decompress(packed)
        except zstandard.ZstdError as error:
            yield Damage(offset, "the zstd data", f"the rest of the file is corrupt ({error})")
            return
        if data:
            yield Chunk(offset, data)
        offset, packed = offset + len(packed), b""
        if decoder.eof:
            packed, decoder = decoder.unused_data, None
            offset -= len(packed)
    if decoder:
        yield Damage(offset, "the zstd data", TRUNCATED)
