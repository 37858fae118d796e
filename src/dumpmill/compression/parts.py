"""Parts of a result: workers compress them, and `joining` puts them together.

A name's last suffix, `.gz` or `.bz2`, chooses the compression.
"""

import io
from types import TracebackType
from typing import Any, Self

from isal import isal_zlib

from dumpmill import storage
from dumpmill.compression.packs import SMALL_BYTES, Pack


class PartWriter:
    """With a `pack`, the part gets a file of its own only once it is no longer small."""

    def __init__(self, location: str, pack: Pack | None = None) -> None:
        self._location, self._pack, self._held = location, pack, io.BytesIO()
        self._file = self._held if pack else storage.open_write(location)
        self._compressor: Any = None
        if location.endswith(".gz"):
            self._compressor = isal_zlib.compressobj(level=2, wbits=31)
        elif location.endswith(".bz2"):
            from dumpmill.compression.bzip2.parts import PartCompressor  # needs NumPy

            self._compressor = PartCompressor()

    def write(self, data: bytes) -> None:
        self._file.write(self._compressor.compress(data) if self._compressor else data)
        if self._pack and self._held.tell() > SMALL_BYTES:
            self._pack, self._file = None, storage.open_write(self._location)
            with self._held:
                self._file.write(self._held.getvalue())

    def close(self) -> None:
        if self._compressor:
            self._file.write(self._compressor.flush())
        if self._pack:
            self._pack.add(self._location, self._held.getvalue())
        self._file.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        self.close()
