"""Decoding any bzip2 input on an engine's workers, in one pass, so from a pipe too.

Workers decode from every magic to the next. The walk takes only the blocks that follow each other, so a magic that
occurs by chance costs time and nothing else.
"""

from bisect import bisect_left
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from functools import partial

from dumpmill.compression.bzip2.blocks import (
    BLOCK_MAGIC,
    HEADER_BYTES,
    MAGIC_BITS,
    MAX_BLOCK_BYTES,
    STREAM_START,
    decode_block,
    find_magics,
    fold_crc,
    read_bits,
)
from dumpmill.compression.bzip2.walking import WRONG_STREAM_CRC, Block, Packed, Stop, StreamEnd
from dumpmill.compression.bzip2.workers import Parcel, Shelves, map_in_groups
from dumpmill.compression.chunks import TRUNCATED
from dumpmill.engine import Engine
from dumpmill.errors import BadInput

_BLOCKS_PER_TASK = 3

_Guess = tuple[int, int]
"""The bits of one magic and of the next."""
_Task = tuple[_Guess, int | None, tuple[bytes, int, int]]
"""With its shelf and its bits."""


def decompress(
    chunks: Iterable[bytes], engine: Engine, name: str, trailing: Callable[[int], None] | None = None
) -> Generator[bytes | memoryview]:
    """Yield each block's content once its CRC is right. It is only lent, until the next is asked for.

    `trailing` hears the offset of bytes after the last stream.
    """
    with closing(_Pipe(iter(chunks), engine)) as pipe:
        stop, total = Stop(0, False), 0
        for item in pipe.walk() if STREAM_START.match(pipe.bytes_between(0, HEADER_BYTES)) else ():
            if isinstance(item, Block):
                total = fold_crc(total, item.crc)
                yield item.data
            elif isinstance(item, StreamEnd):
                if item.crc != total:
                    raise BadInput(name, item.offset, "the end of a bzip2 stream", WRONG_STREAM_CRC)
                total = 0
            else:
                stop = item
        offset = stop.bit // 8
        if fault := _in_stream(pipe, stop.bit) if stop.in_stream else _between_streams(pipe, offset):
            raise BadInput(name, offset, *fault)
        if trailing and pipe.bytes_between(offset, offset + 1):
            trailing(offset)


class _Pipe(Packed):
    """Holds the input from the walk's place to as far as anyone has looked."""

    def __init__(self, chunks: Iterator[bytes], engine: Engine) -> None:
        self._chunks = chunks
        self._data = bytearray()
        self._start = self._end = 0
        self._magic_bits: list[int] = []
        self._decoded = self._decode_guesses(engine)

    def close(self) -> None:
        self._decoded.close()

    def bytes_between(self, start: int, end: int) -> bytes:
        while self._end < end and self._read_on():
            pass
        return bytes(memoryview(self._data)[start - self._start : end - self._start])

    def magics(self, start_bit: int, end_bit: int) -> Iterator[int]:
        while True:
            if (index := bisect_left(self._magic_bits, start_bit)) < len(self._magic_bits):
                if (bit := self._magic_bits[index]) >= end_bit:
                    return
                yield bit
                start_bit = bit + 1
            elif 8 * self._end >= end_bit + MAGIC_BITS or not self._read_on():
                return

    def magic_after(self, bit: int) -> int | None:
        """The next magic, if it is no further away than the longest block."""
        return next(self.magics(bit + 1, max(bit, 8 * self._start) + 8 * MAX_BLOCK_BYTES), None)

    def block_at(self, bit: int) -> Block | None:
        del self._data[: bit // 8 - self._start]
        del self._magic_bits[: bisect_left(self._magic_bits, bit)]
        self._start = bit // 8
        magic, crc = self.mark(bit)
        for (start_bit, end_bit), content in self._decoded if magic == BLOCK_MAGIC else ():
            if start_bit == bit and content:
                return Block(bit, end_bit, crc, content)
            if start_bit >= bit:
                break
        return super().block_at(bit)

    def _decode_guesses(self, engine: Engine) -> Generator[tuple[_Guess, bytes | memoryview]]:
        shelves = Shelves()
        results = map_in_groups(engine, partial(_decode, shelves), self._tasks(shelves), _BLOCKS_PER_TASK)
        with closing(results):
            for guess, shelf, length, rest in results:
                shelved = shelves.room(shelf)[:length]
                yield guess, b"".join((shelved, rest.content())) if rest.data else shelved
                shelves.release(shelf)

    def _tasks(self, shelves: Shelves) -> Iterator[_Task]:
        start: int | None = 0
        while (start := self.magic_after(start or 0)) and (end := self.magic_after(start)):
            yield (start, end), shelves.reserve(), self.bits_between(start, end)

    def _read_on(self) -> bool:
        chunk = next(self._chunks, None)
        if chunk is not None:
            overlap = bytes(self._data[-MAGIC_BITS // 8 :])
            found = (8 * (self._end - len(overlap)) + bit for bit in find_magics(overlap + chunk))
            self._magic_bits += (bit for bit in found if bit + MAGIC_BITS > 8 * self._end)
            self._data += chunk
            self._end += len(chunk)
        return chunk is not None


def _decode(shelves: Shelves, task: _Task) -> tuple[_Guess, int | None, int, Parcel]:
    """Gives the length of what is on the shelf, and the rest."""
    guess, shelf, (data, start, end) = task
    is_block = read_bits(data, start, MAGIC_BITS) == BLOCK_MAGIC
    length, rest = decode_block(data, start, end, shelves.room(shelf)) if is_block else (0, b"")
    return guess, shelf, length, Parcel.of(rest)


def _in_stream(pipe: _Pipe, bit: int) -> tuple[str, str]:
    """What stops a walk there, and why."""
    if (magic := pipe.mark(bit)[0]) != BLOCK_MAGIC:
        return "the bzip2 data", TRUNCATED if magic is None else "it is corrupt where a block should begin"
    furthest = bit // 8 + MAX_BLOCK_BYTES
    goes_on = pipe.magic_after(bit) or pipe.bytes_between(furthest, furthest + 1)
    return "the bzip2 block", "it is corrupt, or fails its checksum" if goes_on else TRUNCATED


def _between_streams(pipe: _Pipe, offset: int) -> tuple[str, str] | None:
    """None at the end of the input, and for garbage after the last stream."""
    header = pipe.bytes_between(offset, offset + HEADER_BYTES)
    if not header:
        return None if offset else ("the bzip2 data", "the file is empty")
    if b"BZh".startswith(header):
        return "the bzip2 data", TRUNCATED
    if not offset:
        return "the file", "it is not a bzip2 file"
    if header.startswith(b"BZh") or pipe.magic_after(8 * offset - 1):
        return "the start of a bzip2 stream", "it is corrupt, and more data follows it"
    return None
