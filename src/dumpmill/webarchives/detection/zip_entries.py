"""The entries of a zip file in their order, also where a crawler has cut off its directory."""

import io
import struct
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO

from dumpmill.webarchives.reading.volumes import ZIP_ERRORS

Entry = tuple[str, Callable[[int], bytes]]
"""A name, and what reads the first so many bytes of the content."""

_DIRECTORY_BYTES = 8 << 20  # zipfile holds ten times as much in memory
_MOST_ENTRIES = 100_000
_STEP_BYTES = 1 << 14
_LOCAL_HEADER = struct.Struct("<4s2xHH8xI4xHH")
_SIZE_FOLLOWS = 8


def entries(file: IO[bytes]) -> Iterator[Entry]:
    try:
        package = zipfile.ZipFile(_Modest(file))
    except (*ZIP_ERRORS, ValueError, OverflowError):
        yield from _walk(file)
        return
    for entry in sorted(package.infolist(), key=lambda entry: entry.header_offset):
        yield entry.filename, partial(_content, file, entry.header_offset)


class _Modest:
    """Refuses to read a directory that is too large to hold."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.seek, self.tell = file, file.seek, file.tell

    def read(self, size: int = -1) -> bytes:
        if size > _DIRECTORY_BYTES:
            raise zipfile.BadZipFile
        return self._file.read(size)


def _walk(file: IO[bytes]) -> Iterator[Entry]:
    offset = 0
    for _ in range(_MOST_ENTRIES):
        if not (header := _header(file, offset)):
            return
        name, flags, _method, size = header
        start = file.tell()
        yield name, partial(_content, file, offset)
        offset = _next_header(file, start) if flags & _SIZE_FOLLOWS else start + size


def _header(file: IO[bytes], offset: int) -> tuple[str, int, int, int] | None:
    """Leaves the file at the entry's data."""
    if not 0 <= offset <= file.seek(0, io.SEEK_END) - _LOCAL_HEADER.size:
        return None
    file.seek(offset)
    signature, flags, method, size, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    name = file.read(name_bytes + extra_bytes)[: min(name_bytes, 1024)].decode(errors="replace")
    return (name, flags, method, size) if signature == b"PK\3\4" else None


def _next_header(file: IO[bytes], offset: int) -> int:
    while True:
        file.seek(offset)
        data = file.read(_STEP_BYTES + 3)
        if (found := data.find(b"PK\3\4")) >= 0:
            return offset + found
        if len(data) <= _STEP_BYTES:
            return -1
        offset += _STEP_BYTES


def _content(file: IO[bytes], offset: int, most: int) -> bytes:
    if not (header := _header(file, offset)):
        return b""
    _, flags, method, size = header
    data = file.read(min(size, most) if size or not flags & _SIZE_FOLLOWS else most)
    if method == zipfile.ZIP_STORED:
        return data if size else data.partition(b"PK\7\x08")[0]
    with suppress(zlib.error):
        return zlib.decompressobj(-15).decompress(data, most)
    return b""
