"""The file methods that all readers of distant bytes share."""

import io
from typing import Any


class SeekableReader(io.RawIOBase):
    """A file of which subclasses give the size, and the bytes at any one place."""

    _position = 0

    def size(self) -> int:
        raise NotImplementedError

    def bytes_at(self, position: int) -> memoryview:
        """At least one byte, unless the file has ended."""
        raise NotImplementedError

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def tell(self) -> int:
        return self._position

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (self.size() if whence == io.SEEK_END else self._position if whence else 0)
        if position < 0:
            raise OSError("cannot seek to before the start of the file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        data = self.bytes_at(self._position)[: len(buffer)]
        buffer[: len(data)] = data
        self._position += len(data)
        return len(data)
