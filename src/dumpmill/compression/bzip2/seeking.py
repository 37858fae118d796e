"""Reading a bzip2 file from any byte, with no index, and checking it across spans.

A span owns the good blocks that start in it, and whatever follows each up to the next good one.
So a span never has to tell a damaged block from a magic that occurs by chance.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator
from typing import IO, NamedTuple

from dumpmill.compression.bzip2.blocks import BLOCK_MAGIC, END_MAGIC, MAGIC_BITS, MARK_BITS, find_magics, fold_crc
from dumpmill.compression.bzip2.walking import WRONG_STREAM_CRC, Block, Packed, Stop, StreamEnd
from dumpmill.compression.chunks import PADDING, TRUNCATED, Chunk, Damage

TILE_BYTES = 1 << 20
_TILES_KEPT = 5


class StreamPiece(NamedTuple):
    """Consecutive blocks of one stream."""

    blocks: int = 0
    crc: int | None = 0  # their CRCs, folded; None after damage
    stored_crc: int | None = None  # the whole stream's, if it ends here
    offset: int = 0  # of that end


class Bzip2File(Packed):
    """The blocks of one open file."""

    def __init__(self, file: IO[bytes], size: int) -> None:
        self._file = file
        self._size = size
        self._tiles: dict[int, tuple[bytes, list[int]]] = {}

    def may_start_block(self, start: int, end: int) -> bool:
        """Whether a span can own anything."""
        return any(True for _ in self.magics(8 * start, 8 * end))

    def read(self, start: int, end: int, pieces: list[StreamPiece]) -> Iterator[Chunk | Damage]:
        """Decode from the span's first block to the file's end. Fills `pieces` for the span."""
        first = self._next_block(8 * start, 8 * end) if start else None
        if start and not first:
            return
        pieces.append(StreamPiece())
        inside = True
        for item in self._walk_past_damage(first):
            if isinstance(item, Block):
                inside = item.start_bit < 8 * end
            if inside:
                _tally(pieces, item)
            if isinstance(item, Block):
                yield Chunk(item.start_bit // 8, bytes(item.data), inside)
            elif isinstance(item, Damage):
                yield item._replace(inside=inside)

    def bytes_between(self, start: int, end: int) -> bytes:
        return b"".join(
            self._tile(base)[0][max(start - base, 0) : min(end - base, TILE_BYTES)] for base in self._bases(start, end)
        )

    def magics(self, start_bit: int, end_bit: int) -> Iterator[int]:
        for base in self._bases(start_bit // 8, (end_bit + 7) // 8):
            bits = self._tile(base)[1]
            yield from (bits[index] for index in range(bisect_left(bits, start_bit), bisect_left(bits, end_bit)))

    def _walk_past_damage(self, block: Block | None) -> Iterator[Block | StreamEnd | Damage]:
        while True:
            if block:
                yield block
            for item in self.walk(block.end_bit) if block else self.walk():
                if isinstance(item, Stop):
                    bit, in_stream = item
                else:
                    yield item
            if not in_stream and self._is_padding(bit // 8):
                return
            block = self._next_block(bit + 1 if in_stream else bit, 8 * self._size)
            yield Damage(min(bit // 8, self._size), "the bzip2 data", self._cause(bit, block))
            if not block:
                return

    def _cause(self, bit: int, resumed: Block | None) -> str:
        if resumed:
            return f"it is corrupt as far as byte {resumed.start_bit // 8}"
        last_bit = 8 * self._size - MARK_BITS
        if any(self.mark(near)[0] == END_MAGIC for near in self.magics(max(last_bit - 7, 0), last_bit + 1)):
            return "it is corrupt as far as the end of the file"
        if self.mark(bit)[0] in (None, BLOCK_MAGIC):
            return TRUNCATED
        return "the rest of the file is corrupt, or is not bzip2"

    def _next_block(self, start_bit: int, end_bit: int) -> Block | None:
        return next(filter(None, map(self.block_at, self.magics(start_bit, end_bit))), None)

    def _is_padding(self, start: int) -> bool:
        starts = range(start, self._size, TILE_BYTES)
        return not any(self.bytes_between(at, at + TILE_BYTES).strip(PADDING) for at in starts)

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


def _tally(pieces: list[StreamPiece], item: Block | StreamEnd | Damage) -> None:
    last = pieces.pop()
    if isinstance(item, Block):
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
