"""Finding and decoding single bzip2 blocks, which start at any bit of a file."""

import bz2
import io

import indexed_bzip2
import numpy as np

from dumpmill.compression.chunks import CHUNK_BYTES

BLOCK_MAGIC = 0x314159265359
END_MAGIC = 0x177245385090
MAGIC_BITS = 48
CRC_BITS = 32
MAX_BLOCK_BYTES = 2_400_000  # 900,000 symbols of 20 bits, and the tables
ENDS_TRIED = 4  # magics after a block's start, of which all but one are there by chance
WRONG_STREAM_CRC = "its checksum does not match, so the file is corrupt or lacks a block"

_STREAM_HEADER = b"BZh9"

# Wherever a magic starts, it covers two aligned 16-bit words; `lead` of its bits come before them.
_LEADS = {
    (magic >> (16 - lead) & 0xFFFFFFFF).to_bytes(4): (magic, lead)
    for magic in (BLOCK_MAGIC, END_MAGIC)
    for lead in range(16)
}
_IS_FIRST_WORD = np.zeros(1 << 16, np.bool_)
_IS_FIRST_WORD[np.frombuffer(b"".join(_LEADS), np.uint16)[::2]] = True


def read_bits(data: bytes, start: int, count: int) -> int:
    """The number in `count` bits from bit `start`; bits past the end are zero."""
    first, last = start // 8, (start + count + 7) // 8
    number = int.from_bytes(data[first:last].ljust(last - first, b"\0"))
    return number >> (-(start + count) % 8) & ((1 << count) - 1)


def find_magics(data: bytes) -> list[int]:
    """The bits at which a block or end magic stands. Some may be there by chance."""
    words = np.frombuffer(data, np.uint16, len(data) // 2)
    found = []
    for word in np.flatnonzero(_IS_FIRST_WORD.take(words)).tolist():
        if match := _LEADS.get(data[2 * word : 2 * word + 4]):
            magic, lead = match
            start = 16 * word - lead
            fits = 0 <= start <= 8 * len(data) - MAGIC_BITS
            if fits and read_bits(data, start, MAGIC_BITS) == magic:
                found.append(start)
    return found


def fold_crc(total: int, crc: int, blocks: int = 1) -> int:
    """A stream's CRC after `blocks` more blocks, whose own CRCs fold to `crc`."""
    turn = blocks % 32
    return (total << turn | total >> (32 - turn)) & 0xFFFFFFFF ^ crc


def decode_block(data: bytes, start: int, end: int) -> bytes | None:
    """Decode the bits from `start` to `end`, if they are one block with a right CRC."""
    aligned = from_bit(data, start)
    whole, spare = divmod(end - start, 8)
    crc = read_bits(aligned, MAGIC_BITS, CRC_BITS)
    tail = (read_bits(aligned, 8 * whole, spare) << MAGIC_BITS | END_MAGIC) << CRC_BITS | crc
    stream = b"".join((_STREAM_HEADER, aligned[:whole], (tail << (-spare % 8)).to_bytes(11 if spare else 10)))
    try:
        with indexed_bzip2.open(io.BytesIO(stream), parallelization=1) as file:
            decoded = b"".join(iter(lambda: file.read(CHUNK_BYTES), b""))  # `read()` goes in tiny steps
    except (ValueError, RuntimeError, IndexError, OSError):
        return None
    return decoded or None


def salvage_block(data: bytes, start: int) -> tuple[bytes, int] | None:
    """Decode a block whose end is unknown, slowly. Also gives a bit at most 7 before that end."""
    aligned = from_bit(data, start)
    decoder = bz2.BZ2Decompressor()
    decoder.decompress(_STREAM_HEADER)
    try:
        # A byte at a time, or libbz2 would go on into the damage and discard the good block.
        for index in range(len(aligned)):
            if first := decoder.decompress(aligned[index : index + 1]):
                rest = b"".join(iter(lambda: decoder.decompress(b""), b""))
                return first + rest, start + 8 * index + 1
    except (OSError, EOFError):
        pass
    return None


def from_bit(data: bytes, start: int) -> bytes:
    """The bits from `start` on, moved to the beginning of a byte."""
    first, shift = divmod(start, 8)
    if not shift:
        return data[first:]
    values = np.frombuffer(data, np.uint8, offset=first)
    shifted = values * np.uint8(1 << shift)
    shifted[:-1] |= values[1:] >> (8 - shift)
    return shifted.tobytes()
