"""Decoding any bzip2 input on an engine's workers, in one pass, so from a pipe too.

Workers decode from every magic to the next. The walk takes only the blocks that follow each other, so a magic that
occurs by chance costs time and nothing else.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import NamedTuple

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
from dumpmill.compression.bzip2.seeking import STREAM_START
from dumpmill.compression.bzip2.splicing import HEADER_BYTES
from dumpmill.compression.bzip2.workers import Parcel, map_in_groups
from dumpmill.compression.chunks import TRUNCATED
from dumpmill.engine import Engine
from dumpmill.errors import BadInput

_BLOCKS_PER_TASK = 4


class _Guess(NamedTuple):
    """From one magic to the next, in bits."""

    start: int
    end: int


def decompress(
    chunks: Iterable[bytes], engine: Engine, name: str, trailing: Callable[[int], None] | None = None
) -> Generator[bytes]:
    """Yield each block's content once its CRC is right. `trailing` hears the offset of bytes after the last stream."""
    window = _Window(iter(chunks))
    with closing(_decode_guesses(window, engine)) as guesses:
        end = yield from _Walk(window, guesses, name).streams()
    if trailing and end is not None:
        trailing(end)


class _Window:
    """The input from the walk's place to as far as anyone has looked. Names that end in `bit` count bits."""

    def __init__(self, chunks: Iterator[bytes]) -> None:
        self._chunks = chunks
        self._data = bytearray()
        self._start = self.end = 0
        self._magic_bits: list[int] = []

    def read(self, start: int, end: int) -> bytes:
        while self.end < end and self._read_on():
            pass
        return bytes(memoryview(self._data)[start - self._start : end - self._start])

    def number(self, bit: int, count: int) -> int | None:
        """None if the input ends too soon."""
        data = self.read(bit // 8, (bit + count + 7) // 8)
        return read_bits(data, bit % 8, count) if bit + count <= 8 * self.end else None

    def between(self, start_bit: int, end_bit: int) -> tuple[bytes, int, int]:
        """The arguments of `decode_block`."""
        return self.read(start_bit // 8, (end_bit + 7) // 8), start_bit % 8, end_bit - start_bit // 8 * 8

    def magic_after(self, bit: int) -> int | None:
        """The next magic, if it is no further away than the longest block."""
        limit = max(bit // 8, self._start) + MAX_BLOCK_BYTES
        while (index := bisect_right(self._magic_bits, bit)) == len(self._magic_bits):
            if self.end > limit or not self._read_on():
                return None
        return self._magic_bits[index]

    def forget(self, before_bit: int) -> None:
        del self._data[: before_bit // 8 - self._start]
        del self._magic_bits[: bisect_left(self._magic_bits, before_bit)]
        self._start = before_bit // 8

    def _read_on(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            overlap = bytes(self._data[-MAGIC_BITS // 8 :])
            found = (8 * (self.end - len(overlap)) + bit for bit in find_magics(overlap + chunk))
            self._magic_bits += sorted(bit for bit in found if bit + MAGIC_BITS > 8 * self.end)
            self._data += chunk
            self.end += len(chunk)
        return chunk is not None


def _decode_guesses(window: _Window, engine: Engine) -> Generator[tuple[_Guess, bytes]]:
    def guesses() -> Iterator[tuple[_Guess, tuple[bytes, int, int]]]:
        start: int | None = 0
        while (start := window.magic_after(start or 0)) and (end := window.magic_after(start)):
            yield _Guess(start, end), window.between(start, end)

    for guess, parcel in map_in_groups(engine, _decode, guesses(), _BLOCKS_PER_TASK):
        yield guess, parcel.content()


def _decode(item: tuple[_Guess, tuple[bytes, int, int]]) -> tuple[_Guess, Parcel]:
    guess, (data, start, end) = item
    content = decode_block(data, start, end) if read_bits(data, start, MAGIC_BITS) == BLOCK_MAGIC else None
    return guess, Parcel.of(content or b"")


class _Walk:
    def __init__(self, window: _Window, guesses: Iterator[tuple[_Guess, bytes]], name: str) -> None:
        self._window = window
        self._guesses = guesses
        self._name = name

    def streams(self) -> Generator[bytes, None, int | None]:
        """Returns the offset of whatever follows them."""
        start = 0
        while STREAM_START.match(header := self._window.read(start, start + HEADER_BYTES)):
            start = yield from self._stream(8 * (start + HEADER_BYTES))
        if start and not header:
            return None
        if b"BZh".startswith(header):
            raise self._damage(8 * start, "the bzip2 data", TRUNCATED if header else "the file is empty")
        if not start:
            raise self._damage(0, "the file", "it is not a bzip2 file")
        if header.startswith(b"BZh") or self._window.magic_after(8 * start):
            raise self._damage(8 * start, "the start of a bzip2 stream", "it is corrupt, and more data follows it")
        return start

    def _stream(self, bit: int) -> Generator[bytes, None, int]:
        """Returns the offset after it."""
        total = 0
        while True:
            self._window.forget(bit)
            magic, crc = self._window.number(bit, MAGIC_BITS), self._window.number(bit + MAGIC_BITS, CRC_BITS)
            if crc is None:
                raise self._damage(bit, "the bzip2 data", TRUNCATED)
            if magic == END_MAGIC:
                if crc != total:
                    raise self._damage(bit, "the end of a bzip2 stream", WRONG_STREAM_CRC)
                return (bit + MAGIC_BITS + CRC_BITS + 7) // 8
            if magic != BLOCK_MAGIC:
                raise self._damage(bit, "the bzip2 data", "it is corrupt where a block should begin")
            content, bit = self._guessed_block(bit) or self._other_block(bit)
            total = fold_crc(total, crc)
            yield content

    def _guessed_block(self, bit: int) -> tuple[bytes, int] | None:
        for guess, content in self._guesses:
            if guess.start >= bit:
                return (content, guess.end) if content and guess.start == bit else None
        return None

    def _other_block(self, bit: int) -> tuple[bytes, int]:
        """A block that holds a magic, comes before damage, or has the randomised form that only libbz2 reads."""
        window, end = self._window, bit
        for _ in range(ENDS_TRIED):
            end = window.magic_after(end) or end
            if end > bit and (content := decode_block(*window.between(bit, end))):
                return content, end
        data = window.read(bit // 8, bit // 8 + MAX_BLOCK_BYTES)
        if salvaged := salvage_block(data, bit % 8):
            near_bit = bit // 8 * 8 + salvaged[1]
            magic_bit = window.magic_after(near_bit - 1)
            return salvaged[0], magic_bit if magic_bit and magic_bit < near_bit + 8 else near_bit
        is_last = end == bit and len(data) < MAX_BLOCK_BYTES
        raise self._damage(bit, "the bzip2 block", TRUNCATED if is_last else "it is corrupt, or fails its checksum")

    def _damage(self, bit: int, what: str, cause: str) -> BadInput:
        return BadInput(self._name, bit // 8, what, cause)
