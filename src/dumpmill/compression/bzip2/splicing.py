"""Joining compressed blocks, which end at any bit, into one bzip2 stream."""

from typing import NamedTuple

import numpy as np

from dumpmill.compression.bzip2.blocks import (
    CRC_BITS,
    END_MAGIC,
    MAGIC_BITS,
    MARK_BITS,
    fold_crc,
    read_bits,
    trailer_bit,
)

TRAILER_BYTES = 11  # at most, with the last bits of the last block


class Blocks(NamedTuple):
    """The bits of consecutive blocks, or a portion of them."""

    data: bytes
    bits: int  # how many of `data` count
    blocks: int = 0  # how many end here
    crc: int = 0  # their CRCs, folded


def before_trailer(data: bytes, blocks: int) -> Blocks:
    """The bits of a stream's end that belong to its blocks, given how many the stream has."""
    end = trailer_bit(data)
    return Blocks(data, end, blocks, read_bits(data, end + MAGIC_BITS, CRC_BITS))


class Splicer:
    """Each method returns the stream's next bytes."""

    def __init__(self, level: int) -> None:
        self.blocks = 0
        self._header = b"BZh%d" % level
        self._crc = 0
        self._spare = self._spare_bits = 0  # what does not fill a byte yet

    def add(self, blocks: Blocks) -> bytes:
        self.blocks += blocks.blocks
        self._crc = fold_crc(self._crc, blocks.crc, blocks.blocks)
        shifted = _from_bit(bytes([self._spare]) + blocks.data, 8 - self._spare_bits)
        whole, self._spare_bits = divmod(self._spare_bits + blocks.bits, 8)
        self._spare = read_bits(shifted, 8 * whole, self._spare_bits)
        header, self._header = self._header, b""
        return header + shifted[:whole]

    def finish(self) -> bytes:
        trailer = (END_MAGIC << CRC_BITS | self._crc).to_bytes(MARK_BITS // 8)
        return self.add(Blocks(trailer + b"\0", MARK_BITS + -self._spare_bits % 8))


def _from_bit(data: bytes, start: int) -> bytes:
    """The bits from `start` on, moved to the beginning of a byte."""
    first, shift = divmod(start, 8)
    if not shift:
        return data[first:]
    values = np.frombuffer(data, np.uint8, offset=first)
    shifted = values * np.uint8(1 << shift)
    shifted[:-1] |= values[1:] >> (8 - shift)
    return shifted.tobytes()
