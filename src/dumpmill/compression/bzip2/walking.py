"""Following blocks and streams for as long as each comes right after the last, in a file or in a pipe."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from itertools import chain, islice
from typing import NamedTuple

from dumpmill.compression.bzip2.blocks import (
    BLOCK_MAGIC,
    CRC_BITS,
    END_MAGIC,
    HEADER_BYTES,
    MARK_BITS,
    MAX_BLOCK_BYTES,
    STREAM_START,
    decode_block,
    read_bits,
    salvage_block,
)

WRONG_STREAM_CRC = "its checksum does not match, so the file is corrupt or lacks a block"

_ENDS_TRIED = 4  # magics after a block's start, of which all but one are there by chance
_SALVAGE_STEP_BYTES = 4096


class Block(NamedTuple):
    start_bit: int
    end_bit: int
    crc: int
    data: bytes | memoryview


class StreamEnd(NamedTuple):
    offset: int
    crc: int


class Stop(NamedTuple):
    """Where a walk can go no further."""

    bit: int
    in_stream: bool


class Packed(ABC):
    """bzip2 data. Names that end in `bit` count bits; the others count bytes."""

    @abstractmethod
    def bytes_between(self, start: int, end: int) -> bytes:
        """Fewer where the data ends."""

    @abstractmethod
    def magics(self, start_bit: int, end_bit: int) -> Iterator[int]: ...

    def walk(self, bit: int = 8 * HEADER_BYTES) -> Iterator[Block | StreamEnd | Stop]:
        """The last item is the stop."""
        while True:
            if block := self.block_at(bit):
                yield block
                bit = block.end_bit
                continue
            magic, crc = self.mark(bit)
            if magic != END_MAGIC:
                yield Stop(bit, True)
                return
            yield StreamEnd(bit // 8, crc)
            after = (bit + MARK_BITS + 7) // 8
            if not STREAM_START.match(self.bytes_between(after, after + HEADER_BYTES)):
                yield Stop(8 * after, False)
                return
            bit = 8 * (after + HEADER_BYTES)

    def mark(self, bit: int) -> tuple[int | None, int]:
        """What stands in the places of a magic and a CRC. The magic is None if the data ends too soon."""
        data, start, end = self.bits_between(bit, bit + MARK_BITS)
        magic, crc = divmod(read_bits(data, start, MARK_BITS), 1 << CRC_BITS)
        return magic if end <= 8 * len(data) else None, crc

    def bits_between(self, start_bit: int, end_bit: int) -> tuple[bytes, int, int]:
        """Their bytes, and where in those they start and end."""
        first = start_bit // 8
        return self.bytes_between(first, (end_bit + 7) // 8), start_bit % 8, end_bit - 8 * first

    def block_at(self, bit: int) -> Block | None:
        magic, crc = self.mark(bit)
        if magic != BLOCK_MAGIC:
            return None
        for end_bit in islice(self.magics(bit + MARK_BITS, bit + 8 * MAX_BLOCK_BYTES), _ENDS_TRIED):
            if data := decode_block(*self.bits_between(bit, end_bit))[1]:
                return Block(bit, end_bit, crc, data)
        # It may come before damage, or have the randomised form that only libbz2 reads.
        first = bit // 8
        starts = range(first, first + MAX_BLOCK_BYTES, _SALVAGE_STEP_BYTES)
        steps = (self.bytes_between(start, start + _SALVAGE_STEP_BYTES) for start in starts)
        if not (salvaged := salvage_block(chain.from_iterable(steps), bit % 8)):
            return None
        near_bit = 8 * first + salvaged[1]
        return Block(bit, next(self.magics(near_bit, near_bit + 8), near_bit), crc, salvaged[0])
