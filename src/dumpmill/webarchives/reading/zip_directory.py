"""The directory of a zip file that may be damaged in any way."""

import io
import struct
import zipfile
import zlib
from typing import IO, NamedTuple

ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, ValueError, OverflowError, struct.error)
DIRECTORY_BYTES = 8 << 20  # zipfile holds ten times as much in memory
ENTRY_START = b"PK\3\4"

_LOCAL_HEADER = struct.Struct("<4s2xHH8xI4xHH")
_NAME_BYTES = 1024
_UTF_8 = 0x800


class LocalHeader(NamedTuple):
    """What stands before an entry's data."""

    is_signed: bool
    name: str
    flags: int
    method: int
    packed_bytes: int
    data_start: int

    def agrees_with(self, entry: zipfile.ZipInfo) -> bool:
        """Whether the directory gives the same name."""
        listed = entry.orig_filename.encode("utf-8" if entry.flag_bits & _UTF_8 else "cp437")
        return listed[:_NAME_BYTES].decode(errors="replace") == self.name


def read_directory(file: IO[bytes]) -> tuple[list[zipfile.ZipInfo], int] | None:
    """The entries in the file's order, and where the directory starts. None if it is missing, damaged or too large."""
    try:
        package = zipfile.ZipFile(_Modest(file))
    except ZIP_ERRORS:
        return None
    return sorted(package.infolist(), key=lambda entry: entry.header_offset), package.start_dir


def local_header(file: IO[bytes], offset: int) -> LocalHeader | None:
    if not 0 <= offset <= file.seek(0, io.SEEK_END) - _LOCAL_HEADER.size:
        return None
    file.seek(offset)
    signature, flags, method, size, name_bytes, extra_bytes = _LOCAL_HEADER.unpack(file.read(_LOCAL_HEADER.size))
    name = file.read(min(name_bytes, _NAME_BYTES)).decode(errors="replace")
    data_start = offset + _LOCAL_HEADER.size + name_bytes + extra_bytes
    return LocalHeader(signature == ENTRY_START, name, flags, method, size, data_start)


class _Modest:
    """Refuses to read a directory that is too large to hold."""

    def __init__(self, file: IO[bytes]) -> None:
        self._file, self.seek, self.tell = file, file.seek, file.tell

    def read(self, size: int = -1) -> bytes:
        if size > DIRECTORY_BYTES:
            raise zipfile.BadZipFile
        return self._file.read(size)
