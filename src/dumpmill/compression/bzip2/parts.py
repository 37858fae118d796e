"""Parts of a `.bz2` result, which are spliced into a single stream.

A part is a bzip2 stream, and then the number of its blocks: splicing needs it, and only decoding could tell it.
"""

from collections.abc import Iterator
from typing import BinaryIO

from dumpmill.compression.bzip2.blocks import HEADER_BYTES
from dumpmill.compression.bzip2.cutting import BlockCutter
from dumpmill.compression.bzip2.encoding import StreamEncoder
from dumpmill.compression.bzip2.splicing import TRAILER_BYTES, Blocks, Splicer, before_trailer
from dumpmill.compression.chunks import CHUNK_BYTES
from dumpmill.compression.packs import Part, open_part, part_size
from dumpmill.engine import Settings, open_engine

_LEVEL = 9
_COUNT_BYTES = 8
_HELD_BACK = TRAILER_BYTES + _COUNT_BYTES
_LONG_BYTES = 4_000_000  # libbz2 is slowest on triples, and a worker has more parts to write


class PartCompressor:
    """Works in the calling process, which is one of the workers."""

    def __init__(self) -> None:
        self._cutter = BlockCutter(_LEVEL)
        self._encoder = StreamEncoder(_LEVEL, open_engine(Settings(threads=1)), _LONG_BYTES)

    def compress(self, data: bytes) -> bytes:
        return b"".join(self._encoder.encode(self._cutter.feed(data)))

    def flush(self) -> bytes:
        last, splicer = b"".join(self._encoder.encode(self._cutter.finish())), self._encoder.splicer
        return last + splicer.finish() + splicer.blocks.to_bytes(_COUNT_BYTES)


def start_file(file: BinaryIO) -> Splicer:
    splicer = Splicer(_LEVEL)
    file.write(splicer.add(Blocks(b"", 0)))
    return splicer


def measure_part(part: Part) -> tuple[int, Blocks]:
    """A part's blocks, as a number of whole bytes and the bits after them, which are enough to fill a byte."""
    size = max(0, part_size(part) - HEADER_BYTES - _HELD_BACK - 1)
    with open_part(part) as file:
        file.seek(HEADER_BYTES + size)
        return size, _ending(file.read())


def read_blocks(file: BinaryIO) -> Iterator[Blocks]:
    data = file.read(HEADER_BYTES + _HELD_BACK)[HEADER_BYTES:]
    while more := file.read(CHUNK_BYTES):
        data += more
        yield Blocks(data[:-_HELD_BACK], 8 * (len(data) - _HELD_BACK))
        data = data[-_HELD_BACK:]
    yield _ending(data)


def _ending(data: bytes) -> Blocks:
    return before_trailer(data[:-_COUNT_BYTES], int.from_bytes(data[-_COUNT_BYTES:]))
