"""The entries of a zip file in their order, also where a crawler has cut off its directory."""

import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO

from dumpmill.webarchives.reading.zip_directory import ENTRY_START, local_header, read_directory

Entry = tuple[str, Callable[[int], bytes]]
"""A name, and what reads the first so many bytes of the content."""

_MOST_ENTRIES = 100_000
_STEP_BYTES = 1 << 14
_SIZE_FOLLOWS = 8


def entries(file: IO[bytes]) -> Iterator[Entry]:
    if directory := read_directory(file):
        return ((entry.filename, partial(_content, file, entry.header_offset)) for entry in directory[0])
    return _walk(file)


def _walk(file: IO[bytes]) -> Iterator[Entry]:
    offset = 0
    for _ in range(_MOST_ENTRIES):
        if not ((header := local_header(file, offset)) and header.is_signed):
            return
        yield header.name, partial(_content, file, offset)
        start = header.data_start
        offset = _next_header(file, start) if header.flags & _SIZE_FOLLOWS else start + header.packed_bytes


def _next_header(file: IO[bytes], offset: int) -> int:
    while True:
        file.seek(offset)
        data = file.read(_STEP_BYTES + 3)
        if (found := data.find(ENTRY_START)) >= 0:
            return offset + found
        if len(data) <= _STEP_BYTES:
            return -1
        offset += _STEP_BYTES


def _content(file: IO[bytes], offset: int, most: int) -> bytes:
    if not ((header := local_header(file, offset)) and header.is_signed):
        return b""
    size = header.packed_bytes
    file.seek(header.data_start)
    data = file.read(min(size, most) if size or not header.flags & _SIZE_FOLLOWS else most)
    if header.method == zipfile.ZIP_STORED:
        return data if size else data.partition(b"PK\7\x08")[0]
    with suppress(zlib.error):
        return zlib.decompressobj(-15).decompress(data, most)
    return b""
