"""The step that recompresses one file."""

import logging
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path

from dumpmill import storage
from dumpmill.compression import spans
from dumpmill.compression.bzip2.decoding import decompress
from dumpmill.compression.bzip2.encoding import compress
from dumpmill.compression.chunks import CHUNK_BYTES, TRUNCATED, Damage
from dumpmill.engine import Engine
from dumpmill.engine.progress import megabytes
from dumpmill.errors import BadInput

log = logging.getLogger(__name__)


def recompress(engine: Engine, location: str, level: int, target: Path) -> None:
    """Damage always stops it, since a copy with a gap would pass for the whole."""
    source = spans.identify(location)
    with storage.publish(target) as draft, draft.open("wb") as file:
        file.writelines(compress(_content(source, engine), engine, level))
    log.info("%s became %s in %s", megabytes(source.size), megabytes(target.stat().st_size), target)


def _content(source: spans.Source, engine: Engine) -> Iterator[bytes]:
    if source.compression == "bzip2":
        trailing = partial(log.warning, "ignored the trailing garbage from byte %d on")
        with source.open() as file:
            yield from decompress(iter(partial(file.read, CHUNK_BYTES), b""), engine, source.name, trailing)
        return
    with closing(spans.SpanReader(spans.whole(source)).chunks()) as chunks:
        for chunk in chunks:
            if isinstance(chunk, Damage):
                offset = source.size if chunk.cause == TRUNCATED else chunk.offset
                raise BadInput(source.name, offset, chunk.what, chunk.cause)
            yield chunk.data
