"""Parts of a result: workers compress them, and `joining` puts them together.

A name's last suffix, `.gz` or `.bz2`, chooses the compression.
"""

from types import TracebackType
from typing import Any, Self

from isal import isal_zlib

from dumpmill import storage


class PartWriter:
    def __init__(self, location: str) -> None:
        self._file = storage.open_write(location)
        self._compressor: Any = None
        if location.endswith(".gz"):
            self._compressor = isal_zlib.compressobj(level=2, wbits=31)
        elif location.endswith(".bz2"):
            from dumpmill.compression.bzip2.parts import PartCompressor  # needs NumPy

            self._compressor = PartCompressor()

    def write(self, data: bytes) -> None:
        self._file.write(self._compressor.compress(data) if self._compressor else data)

    def close(self) -> None:
        if self._compressor:
            self._file.write(self._compressor.flush())
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()
