"""Reading a bzip2 file from any byte, with no index, and checking it across spans.

A span owns the good blocks that start in it, and whatever follows each up to the next good one.
So a span never has to tell a damaged block from a magic that occurs by chance.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import IO, NamedTuple

from dumpmill.compression.bzip2.blocks import (
    BLOCK_MAGIC,
    CRC_BITS,
    END_MAGIC,
    ENDS_TRIED,
    MAGIC_BITS,
    MAX_BLOCK_BYTES,
    WRONG_STREAM_CRC,
    decode_block,
    find_magics,
    fold_crc,
    read_bits,
    salvage_block,
)
from dumpmill.compression.chunks import PADDING, TRUNCATED, Chunk, Damage

STREAM_START = re.compile(rb"BZh[1-9]")

TILE_BYTES = 1 << 20
_TILES_KEPT = 5
_TRAILER_BITS = MAGIC_BITS + CRC_BITS


class StreamPiece(NamedTuple):
    """Consecutive blocks of one stream."""

    blocks: int = 0
    crc: int | None = 0  # their CRCs, folded; None after damage
    stored_crc: int | None = None  # the whole stream's, if it ends here
    offset: int = 0  # of that end


class _Block(NamedTuple):
    start: int
    end: int
    crc: int
    data: bytes


class _StreamEnd(NamedTuple):
    offset: int
    crc: int


class Bzip2File:
    """The blocks of one open file. Names that end in `bit` count bits; the others count bytes."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file = file
        self._size = size
        self._tiles: dict[int, tuple[bytes, list[int]]] = {}

    def may_start_block(self, start: int, end: int) -> bool:
        """Whether a span can own anything."""
        return any(True for _ in self._magics(8 * start, 8 * end))

    def read(self, start: int, end: int, pieces: list[StreamPiece]) -> Iterator[Chunk | Damage]:
        """Decode from the span's first block to the file's end. Fills `pieces` for the span."""
        first = self._next_block(8 * start, 8 * end) if start else None
        if start and not first:
            return
        pieces.append(StreamPiece())
        inside = True
        for item in self._walk(first):
            if isinstance(item, _Block):
                inside = item.start < 8 * end
            if inside:
                _tally(pieces, item)
            if isinstance(item, _Block):
                yield Chunk(item.start // 8, item.data, inside)
            elif isinstance(item, Damage):
                yield item._replace(inside=inside)

    def _walk(self, block: _Block | None) -> Iterator[_Block | _StreamEnd | Damage]:
        bit = 32
        while True:
            if block:
                yield block
                bit = block.end
            while self._bits(bit, MAGIC_BITS) == END_MAGIC and self._has_trailer(bit):
                yield _StreamEnd(bit // 8, self._bits(bit + MAGIC_BITS, CRC_BITS))
                after = (bit + _TRAILER_BITS + 7) // 8
                if not STREAM_START.match(self._bytes(after, after + 4)):
                    bit = 8 * after
                    if self._is_padding(after):
                        return
                    break
                bit = 8 * (after + 4)
            block = self._block_at(bit)
            if not block:
                block = self._next_block(bit + 1, 8 * self._size)
                yield self._damage(bit, block)
                if not block:
                    return

    def _damage(self, bit: int, resumed: _Block | None) -> Damage:
        offset = min(bit // 8, self._size)
        if resumed:
            cause = f"it is corrupt as far as byte {resumed.start // 8}"
        elif self._ends_with_trailer():
            cause = "it is corrupt as far as the end of the file"
        elif self._size - offset < 10 or self._bits(bit, MAGIC_BITS) == BLOCK_MAGIC:
            cause = TRUNCATED
        else:
            cause = "the rest of the file is corrupt, or is not bzip2"
        return Damage(offset, "the bzip2 data", cause)

    def _next_block(self, start_bit: int, end_bit: int) -> _Block | None:
        return next(filter(None, map(self._block_at, self._magics(start_bit, end_bit))), None)

    def _block_at(self, bit: int) -> _Block | None:
        if self._bits(bit, MAGIC_BITS) != BLOCK_MAGIC:
            return None
        crc = self._bits(bit + MAGIC_BITS, CRC_BITS)
        first, skipped_bits = bit // 8, bit // 8 * 8
        ends = self._magics(bit + _TRAILER_BITS, bit + 8 * MAX_BLOCK_BYTES)
        for end_bit in islice(ends, ENDS_TRIED):
            packed = self._bytes(first, (end_bit + 7) // 8)
            if data := decode_block(packed, bit % 8, end_bit - skipped_bits):
                return _Block(bit, end_bit, crc, data)
        if salvaged := salvage_block(self._bytes(first, first + MAX_BLOCK_BYTES), bit % 8):
            data, near_bit = salvaged[0], skipped_bits + salvaged[1]
            return _Block(bit, next(self._magics(near_bit, near_bit + 8), near_bit), crc, data)
        return None

    def _has_trailer(self, bit: int) -> bool:
        return bit + _TRAILER_BITS <= 8 * self._size

    def _ends_with_trailer(self) -> bool:
        last_bit = 8 * self._size - _TRAILER_BITS
        bits = self._magics(max(last_bit - 7, 0), last_bit + 1)
        return any(self._bits(bit, MAGIC_BITS) == END_MAGIC for bit in bits)

    def _is_padding(self, start: int) -> bool:
        starts = range(start, self._size, TILE_BYTES)
        return not any(self._bytes(at, at + TILE_BYTES).strip(PADDING) for at in starts)

    def _bits(self, bit: int, count: int) -> int:
        return read_bits(self._bytes(bit // 8, (bit + count + 7) // 8), bit % 8, count)

    def _bytes(self, start: int, end: int) -> bytes:
        return b"".join(
            self._tile(base)[0][max(start - base, 0) : min(end - base, TILE_BYTES)] for base in self._bases(start, end)
        )

    def _magics(self, start_bit: int, end_bit: int) -> Iterator[int]:
        for base in self._bases(start_bit // 8, (end_bit + 7) // 8):
            yield from (bit for bit in self._tile(base)[1] if start_bit <= bit < end_bit)

    def _bases(self, start: int, end: int) -> range:
        return range(start - start % TILE_BYTES, min(end, self._size), TILE_BYTES)

    def _tile(self, base: int) -> tuple[bytes, list[int]]:
        """A stretch of the file, and the magics that start in it."""
        if base not in self._tiles:
            if len(self._tiles) == _TILES_KEPT:
                del self._tiles[next(iter(self._tiles))]
            self._file.seek(base)
            data = self._file.read(TILE_BYTES + MAGIC_BITS // 8)
            magics = [8 * base + bit for bit in find_magics(data) if bit < 8 * TILE_BYTES]
            self._tiles[base] = data, magics
        return self._tiles[base]


def check_streams(pieces: Iterable[StreamPiece]) -> Iterator[Damage]:
    """Check the CRC of each stream, given the pieces of all a file's spans in order."""
    total: int | None = 0
    for piece in pieces:
        total = _fold(total, piece.crc, piece.blocks)
        if piece.stored_crc is not None:
            if total not in (None, piece.stored_crc):
                yield Damage(piece.offset, "the end of a bzip2 stream", WRONG_STREAM_CRC)
            total = 0


def _tally(pieces: list[StreamPiece], item: _Block | _StreamEnd | Damage) -> None:
    last = pieces.pop()
    if isinstance(item, _Block):
        pieces.append(StreamPiece(last.blocks + 1, _fold(last.crc, item.crc, 1)))
    elif isinstance(item, Damage):
        pieces.append(last._replace(crc=None))
    else:
        # A multistream file has too many streams to report those that are whole and right.
        if not pieces or last.crc != item.crc:
            pieces.append(last._replace(stored_crc=item.crc, offset=item.offset))
        pieces.append(StreamPiece())


def _fold(total: int | None, crc: int | None, blocks: int) -> int | None:
    return None if total is None or crc is None else fold_crc(total, crc, blocks)
