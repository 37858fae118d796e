"""The whole content of a file, however it is compressed."""

import logging
from collections.abc import Iterator
from contextlib import closing
from functools import partial

from dumpmill.compression import spans
from dumpmill.compression.bzip2.decoding import decompress
from dumpmill.compression.chunks import CHUNK_BYTES, TRUNCATED, Damage
from dumpmill.engine import Engine
from dumpmill.errors import BadInput

log = logging.getLogger(__name__)


def read_content(source: spans.Source, engine: Engine) -> Iterator[bytes]:
    """Damage always stops it."""
    if source.compression == "bzip2":
        trailing = partial(log.warning, "ignored the trailing garbage from byte %d on")
        with source.open() as file:
            packed = iter(partial(file.read, CHUNK_BYTES), b"")
            with closing(decompress(packed, engine, source.name, trailing)) as blocks:
                yield from map(bytes, blocks)
        return
    with closing(spans.SpanReader(spans.whole(source)).chunks()) as chunks:
        for chunk in chunks:
            if isinstance(chunk, Damage):
                offset = source.size if chunk.cause == TRUNCATED else chunk.offset
                raise BadInput(source.name, offset, chunk.what, chunk.cause)
            yield chunk.data
