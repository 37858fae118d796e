"""Turns one input into its result. A short one goes straight to libbz2, and nothing else is imported for it."""

import bz2
import io
import os
import re
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import chain
from select import select
from typing import TYPE_CHECKING

from dumpmill.cli.bzip2.files import naming
from dumpmill.cli.bzip2.options import Options

if TYPE_CHECKING:
    from dumpmill.engine import Engine

_CHUNK_BYTES = 1 << 20
_TURN_SECONDS = 0.5
_SHORT_CONTENT_BYTES = 2_000_000
_MAY_BE_BZIP2 = re.compile(rb"BZh[1-9]|(?:BZh|BZ|B|)\Z")


class Coder:
    def __init__(self, options: Options) -> None:
        self._options = options
        self.read_bytes = 0
        """Of the latest input."""
        os.environ["OPENBLAS_NUM_THREADS"] = "1"  # NumPy would start a thread on every core

    def convert(
        self, file: io.BufferedReader, name: str, trailing: Callable[[int], None]
    ) -> Iterator[bytes | memoryview]:
        """Each portion is only lent, until the next is asked for."""
        options = self._options
        self.read_bytes = 0
        rest = self._chunks(file, name)
        first = next(rest, b"")
        is_short = len(first) < _CHUNK_BYTES
        chunks = chain([first], [] if is_short else rest)
        if options.action == "z":
            if is_short:
                return iter([bz2.compress(first, options.level)])
            from dumpmill.compression.bzip2.encoding import compress

            return compress(chunks, self._engine, options.level)
        if options.force and options.action == "d" and not _MAY_BE_BZIP2.match(first):
            return chunks
        if is_short and (content := _short_content(first)) is not None:
            return iter([content])
        from dumpmill.compression.bzip2.decoding import decompress

        return decompress(chunks, self._engine, name, trailing)

    def close(self) -> None:
        if "_engine" in vars(self):
            self._engine.close()

    @cached_property
    def _engine(self) -> "Engine":
        from dumpmill.engine import Settings, open_engine

        options = self._options
        settings = Settings(
            threads=options.cores,
            engine="spark" if options.on_spark else "local",
            spark_master=options.master,
            spark_conf=options.conf,
        )
        return open_engine(settings, "bzip2")

    def _chunks(self, file: io.BufferedReader, name: str) -> Iterator[bytes]:
        with naming(name):
            while chunk := _read_chunk(file):
                self.read_bytes += len(chunk)
                yield chunk


def _read_chunk(file: io.BufferedReader) -> bytes:
    """A read of a pipe would miss a signal that comes just before it, and wait on. So the waiting is done in turns."""
    pieces, missing = [], _CHUNK_BYTES
    while missing:
        if not select([file], [], [], _TURN_SECONDS)[0]:
            continue
        if not (piece := file.read1(missing)):
            break
        pieces.append(piece)
        missing -= len(piece)
    return b"".join(pieces)


def _short_content(data: bytes) -> bytes | None:
    """None unless this is one short stream with nothing wrong with it."""
    decoder = bz2.BZ2Decompressor()
    try:
        content = decoder.decompress(data, _SHORT_CONTENT_BYTES if len(data) < _SHORT_CONTENT_BYTES // 4 else 0)
    except OSError:
        return None
    return content if decoder.eof and not decoder.unused_data else None
