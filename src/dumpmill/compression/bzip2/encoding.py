"""Compressing to the one stream that `bzip2` would write, on an engine's workers or in this process."""

import bz2
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import chain

from dumpmill.compression.bzip2.blocks import HEADER_BYTES
from dumpmill.compression.bzip2.cutting import BlockCutter
from dumpmill.compression.bzip2.splicing import Blocks, Splicer, before_trailer
from dumpmill.compression.bzip2.workers import Parcel, map_in_groups
from dumpmill.engine import Engine

OWN_ENCODER_BYTES = 16_000_000  # libbz2 is through less than this before Numba has paid for its start


def compress(chunks: Iterable[bytes], engine: Engine, level: int = 9) -> Iterator[bytes]:
    """Chunks are drawn only a little ahead of the reader."""
    encoder = StreamEncoder(level, engine)
    yield from encoder.encode(BlockCutter(level).cut(chunks))
    yield encoder.splicer.finish()


class StreamEncoder:
    """Encodes the pieces of one stream, which may come in several lots."""

    def __init__(self, level: int, engine: Engine, long_bytes: int = OWN_ENCODER_BYTES) -> None:
        self.splicer = Splicer(level)
        self._level = level
        self.engine = engine
        self._long_bytes = long_bytes
        self._seen_bytes = 0

    def encode(self, pieces: Iterable[bytes]) -> Iterator[bytes]:
        pieces, first = iter(pieces), []
        while not self._is_long() and (piece := next(pieces, None)):
            first.append(piece)
            self._seen_bytes += len(piece)
        if self._is_long():
            _encode(self._level, True, Parcel.of(b"ab"))  # compiles here once, and not in every forked worker
        task = partial(_encode, self._level, self._is_long())
        parcels = map(Parcel.of, chain(first, pieces))
        return map(self.splicer.add, map_in_groups(self.engine, task, parcels, 9 // self._level))

    def _is_long(self) -> bool:
        return self._seen_bytes >= self._long_bytes or "dumpmill.compression.bzip2.encoder" in sys.modules


def _encode(level: int, own_encoder: bool, parcel: Parcel) -> Blocks:
    piece = parcel.content()
    if own_encoder:
        from dumpmill.compression.bzip2.encoder import encode_block

        if block := encode_block(piece):
            return block
    return before_trailer(bz2.compress(piece, level)[HEADER_BYTES:], blocks=1)
