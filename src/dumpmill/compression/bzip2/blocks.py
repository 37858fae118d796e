"""Finding and decoding single bzip2 blocks, which start at any bit of a file. NumPy is too slow to import for this."""

import bz2
import io
import re
from collections.abc import Iterable
from functools import cache
from itertools import count

import indexed_bzip2
from stringzilla import find

from dumpmill.compression.chunks import CHUNK_BYTES

STREAM_START = re.compile(rb"BZh[1-9]")
HEADER_BYTES = 4
BLOCK_MAGIC = 0x314159265359
END_MAGIC = 0x177245385090
MAGIC_BITS = 48
CRC_BITS = 32
MARK_BITS = MAGIC_BITS + CRC_BITS  # what begins a block, and what ends a stream
MAX_BLOCK_BYTES = 2_400_000  # 900,000 symbols of 20 bits, and the tables

# Wherever a magic starts, it covers five whole bytes; `lead` of its bits come before them.
_NEEDLES = [
    ((magic >> (8 - lead) & (1 << 40) - 1).to_bytes(5), magic, lead)
    for magic in (BLOCK_MAGIC, END_MAGIC)
    for lead in range(8)
]


def read_bits(data: bytes, start: int, count: int) -> int:
    """The number in `count` bits from bit `start`; bits past the end are zero."""
    first, last = start // 8, (start + count + 7) // 8
    number = int.from_bytes(data[first:last].ljust(last - first, b"\0"))
    return number >> (-(start + count) % 8) & ((1 << count) - 1)


def find_magics(data: bytes) -> list[int]:
    """The bits at which a block or end magic stands, in order. Some may be there by chance."""
    found = []
    for needle, magic, lead in _NEEDLES:
        at = -1
        while (at := find(data, needle, at + 1)) >= 0:
            start = 8 * at - lead
            if 0 <= start <= 8 * len(data) - MAGIC_BITS and read_bits(data, start, MAGIC_BITS) == magic:
                found.append(start)
    return sorted(found)


def trailer_bit(stream: bytes) -> int:
    """Where the end magic of a sound stream stands."""
    last = 8 * len(stream) - MARK_BITS
    return next(bit for bit in range(last, last - 8, -1) if read_bits(stream, bit, MAGIC_BITS) == END_MAGIC)


def fold_crc(total: int, crc: int, blocks: int = 1) -> int:
    """A stream's CRC after `blocks` more blocks, whose own CRCs fold to `crc`."""
    turn = blocks % 32
    return (total << turn | total >> (32 - turn)) & 0xFFFFFFFF ^ crc


def decode_block(data: bytes, start: int, end: int, room: memoryview | None = None) -> tuple[int, bytes]:
    """Decode the bits from `start`, which is in the first byte, to `end`, if they are one block with a right CRC.

    Gives how many bytes went into `room`, and the rest of them. If the bits are no such block, there are none.
    """
    head, filler, filler_crc = _stream_up_to(start, data[0])
    whole, spare = divmod(end, 8)
    crc = fold_crc(filler_crc, read_bits(data, start + MAGIC_BITS, CRC_BITS))
    tail = (read_bits(data, 8 * whole, spare) << MAGIC_BITS | END_MAGIC) << CRC_BITS | crc
    stream = b"".join((head, memoryview(data)[1:whole], (tail << (-spare % 8)).to_bytes(11 if spare else 10)))
    try:
        # With next to no buffer of its own, the reader has a usual block decoded straight to where it belongs.
        with io.BufferedReader(indexed_bzip2.IndexedBzip2FileRaw(io.BytesIO(stream), parallelization=1), 1) as file:
            file.read(len(filler))
            return file.readinto(room) if room else 0, b"".join(iter(lambda: file.read(CHUNK_BYTES), b""))
    except (ValueError, RuntimeError, IndexError, OSError):
        return 0, b""


def salvage_block(data: Iterable[int], start: int) -> tuple[bytes, int] | None:
    """Decode a block whose end is unknown, slowly. Also gives a bit at most 7 before that end."""
    values, decoder = iter(data), bz2.BZ2Decompressor()
    try:
        decoder.decompress(_stream_up_to(start, next(values))[0])
        # A byte at a time, or libbz2 would go on into the damage and discard the good block.
        for index, value in enumerate(values, 1):
            if first := decoder.decompress(value.to_bytes()):
                rest = b"".join(iter(lambda: decoder.decompress(b""), b""))
                return first + rest, 8 * index + 1
    except (OSError, EOFError):
        pass
    return None


@cache
def _stream_up_to(bit: int, first: int) -> tuple[bytes, bytes, int]:
    """A stream's start that ends with a block's first byte, and the content and CRC of the filler in it.

    Decoders begin only at a whole byte. A filler block that ends at the right bit saves shifting all of the data.
    """
    streams = ((filler, bz2.compress(filler)) for filler in (b"%d" % 7**power for power in count()))
    filler, stream = next(pair for pair in streams if trailer_bit(pair[1]) % 8 == bit)
    end, mask = trailer_bit(stream), 0xFF >> bit
    shared = stream[end // 8] & ~mask | first & mask
    return stream[: end // 8] + shared.to_bytes(), filler, read_bits(stream, end + MAGIC_BITS, CRC_BITS)
