"""The archives in a file: the file itself, or each of those in a WACZ."""

import io
import re
import struct
import time
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, Any, NamedTuple, cast

from dumpmill import storage
from dumpmill.errors import DumpmillError
from dumpmill.web.failures import shown

ARCHIVE_NAME = re.compile(r"(?:^|/)(?!\._)[^/]*\.(?:w?arc(?:\.gz)?|wacz)$", re.IGNORECASE)
"""`._` begins the names of macOS's attribute files."""

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, UnicodeError, struct.error)
RETRY_SECONDS = (0.1, 1, 5)

_LOCAL_HEADER = struct.Struct("<4s22xHH")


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
                    raise DumpmillError(
                        f"{public_name(self.location)}: reading failed at byte {self._start + self._position:,}: "
                        f"{error.strerror or error}; finished shards are kept, so run again."
                    ) from None
                time.sleep(pause)

    def close(self) -> None:
        self._drop()
        super().close()

    def _read(self, size: int) -> bytes:
        self._file = self._file or storage.open_read(self.location)
        self._file.seek(self._start + self._position)
        data = self._file.read(size)
        if len(data) < size:
            raise OSError("the file is shorter than when it was listed")
        self._position += size
        return data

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


def volumes(location: str, size: int) -> Iterator[Volume]:
    """In the file's order. Each is open until the next one is asked for."""
    with _window(location, 0, size) as file:
        if file.read(4) != b"PK\3\4":
            yield Volume(None, file, 0, size)
            return
        try:
            package = zipfile.ZipFile(file)
            entries = [entry for entry in package.infolist() if ARCHIVE_NAME.search(entry.filename)]
            if not entries:
                raise NoArchive("it is a zip file with no ARC or WARC file inside")
            for entry in sorted(entries, key=lambda entry: entry.header_offset):
                yield from _entry(location, size, file, package, entry)
        except (*ZIP_ERRORS, RuntimeError) as error:
            raise NoArchive(f"it is a zip file that cannot be opened ({error})") from None


def public_name(name: str) -> str:
    """A URL loses its password and signature, which do not belong in results."""
    return shown(name) if storage.is_http(name) else name


def _entry(location: str, size: int, file: IO[bytes], package: Any, entry: zipfile.ZipInfo) -> Iterator[Volume]:
    file.seek(entry.header_offset)
    _, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    start = min(size, entry.header_offset + _LOCAL_HEADER.size + name_bytes + extra_bytes)
    end = min(size, start + entry.compress_size)
    stored = entry.compress_type == zipfile.ZIP_STORED
    with _window(location, start, end - start) if stored else package.open(entry) as inner:
        yield Volume(entry.filename, inner, start, end, stored)


def _window(location: str, start: int, size: int) -> IO[bytes]:
    return cast("IO[bytes]", Window(location, start, size))
