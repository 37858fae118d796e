"""The archives in a file: the file itself, or each of those in a WACZ."""

import io
import re
import struct
import time
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import pairwise
from typing import IO, NamedTuple, cast

from dumpmill import storage
from dumpmill.errors import DumpmillError
from dumpmill.web.addresses import shown
from dumpmill.webarchives.reading.inflated import Inflated

ARCHIVE_NAME = re.compile(r"(?:^|/)(?!\._)[^/]*\.(?:w?arc(?:\.gz)?|wacz)$", re.IGNORECASE)
"""`._` begins the names of macOS's attribute files."""

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, struct.error)
RETRY_SECONDS = (0.1, 1, 5)

_LENGTHS_AT = 26  # of the name and the extra field, which end an entry's header
_NAMING_PARAMETER = re.compile(r"(?:id|file|filename|name|path)=", re.IGNORECASE)
_ENCRYPTED = 1


class NoArchive(Exception):
    """Its argument says what the file is instead."""


class Window(io.RawIOBase):
    """A stretch of a file whose size is known, so that a failed or short read can never pass for damage."""

    def __init__(self, location: str, start: int, size: int) -> None:
        self.location, self._start, self._size = location, start, size
        self._position = 0
        self._file: IO[bytes] | None = None

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        self._position = max(0, offset + (0, self._position, self._size)[whence])
        return self._position

    def read(self, size: int = -1) -> bytes:
        left = self._size - self._position
        size = left if size < 0 else min(size, left)
        if size <= 0:
            return b""
        # The HTTP client has retries of its own.
        pauses = iter(() if storage.is_http(self.location) else RETRY_SECONDS)
        while True:
            try:
                return self._read(size)
            except OSError as error:
                self._drop()
                pause = None if isinstance(error, FileNotFoundError | PermissionError) else next(pauses, None)
                if pause is None:
                    # No OSError, which zipfile would take for a bad zip file.
                    raise self._failure(f"{error.strerror or error}; finished shards are kept, so run again") from None
                time.sleep(pause)

    def close(self) -> None:
        self._drop()
        super().close()

    def _read(self, size: int) -> bytes:
        if not self._file:
            self._file = storage.open_read(self.location)
            # No other file can change without the next run noticing.
            if not self._start and storage.is_http(self.location) and self._file.seek(0, io.SEEK_END) != self._size:
                raise self._failure(
                    "the server gives another size than before; run again, and if the file has really changed, "
                    "first delete the collection's folder `list` under `work`"
                )
        self._file.seek(self._start + self._position)
        data = self._file.read(size)
        if len(data) < size:
            raise OSError("the file is shorter than when it was listed")
        self._position += size
        return data

    def _failure(self, cause: str) -> DumpmillError:
        place = self._start + self._position
        return DumpmillError(f"{public_name(self.location)}: reading failed at byte {place:,}: {cause}.")

    def _drop(self) -> None:
        file, self._file = self._file, None
        if file:
            with suppress(OSError):
                file.close()


class Volume(NamedTuple):
    entry: str | None
    """Its name within a WACZ."""
    file: IO[bytes]
    start: int
    end: int
    """Where its bytes lie in the whole file."""
    can_be_cut: bool = True
    fault: Callable[[], str | None] = lambda: None
    """What is wrong with it as an entry of a zip file, once it has been read."""


def volumes(location: str, size: int) -> Iterator[Volume]:
    """In the file's order. Each is open until the next one is asked for."""
    with _window(location, 0, size) as file:
        if file.read(4) != b"PK\3\4":
            yield Volume(None, file, 0, size)
            return
        try:
            package = zipfile.ZipFile(file)
        except ZIP_ERRORS:  # a download that was cut has no directory, but stored records can be found without one
            yield Volume(None, file, 0, size)
            return
        entries = sorted(package.infolist(), key=lambda entry: entry.header_offset)
        if not any(ARCHIVE_NAME.search(entry.filename) for entry in entries):
            raise NoArchive("it is a zip file with no ARC or WARC file inside")
        # Whatever a damaged header claims, no entry reaches into the next.
        starts = [min(max(entry.header_offset, 0), size - 1) for entry in entries]
        for entry, (start, limit) in zip(entries, pairwise([*starts, size]), strict=True):
            if ARCHIVE_NAME.search(entry.filename):
                volume = _entry(location, file, entry, start, limit)
                with volume.file:
                    yield volume


def public_name(name: str) -> str:
    """A URL loses its password and signature, which do not belong in results."""
    if not storage.is_http(name):
        return name
    naming = "&".join(filter(_NAMING_PARAMETER.match, name.partition("?")[2].split("&")))
    return f"{shown(name)}?{naming}" if naming else shown(name)


def _entry(location: str, file: IO[bytes], entry: zipfile.ZipInfo, header: int, limit: int) -> Volume:
    file.seek(header + _LENGTHS_AT)
    lengths = file.read(4)
    start = header + _LENGTHS_AT + 4 + int.from_bytes(lengths[:2], "little") + int.from_bytes(lengths[2:], "little")
    end = min(limit, start + entry.compress_size)
    if entry.flag_bits & _ENCRYPTED:
        fault = "it is encrypted"
    elif start >= end:
        fault = "it is empty, or its zip header is damaged"
    elif entry.compress_type == zipfile.ZIP_STORED:
        return Volume(entry.filename, _window(location, start, end - start), start, end)
    elif entry.compress_type == zipfile.ZIP_DEFLATED:
        inflated = Inflated(_window(location, start, end - start), entry)
        return Volume(entry.filename, io.BufferedReader(inflated), start, end, False, lambda: inflated.fault)
    else:
        fault = "it is neither stored nor deflated"
    return Volume(entry.filename, io.BytesIO(), header, limit, False, lambda: fault)


def _window(location: str, start: int, size: int) -> IO[bytes]:
    return cast("IO[bytes]", Window(location, start, size))
