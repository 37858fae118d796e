"""A URL as a seekable file."""

from collections import deque
from collections.abc import Generator

from dumpmill.web.client import Connection
from dumpmill.web.seekable import SeekableReader

_FIRST_REQUEST_BYTES = 1 << 18
_SKIP_BYTES = 1 << 18  # cheaper to read past than to ask anew
_RECENT_BYTES = 1 << 21


class UrlReader(SeekableReader):
    """Asks for little after a seek, and for ever more while it is read in sequence."""

    def __init__(self, url: str) -> None:
        self.name = url
        self._connection = Connection(url)
        self._recent: deque[tuple[int, bytes]] = deque()
        self._chunks = self._from(0)
        self._reached = 0

    def size(self) -> int:
        if self._connection.size is None:
            self.bytes_at(0)
        while self._connection.size is None:
            self.bytes_at(self._reached)
        return self._connection.size

    def bytes_at(self, position: int) -> memoryview:
        if self._connection.size is not None and position >= self._connection.size:
            return memoryview(b"")
        for offset, data in reversed(self._recent):
            if offset <= position < offset + len(data):
                return memoryview(data)[position - offset :]
        ahead = position - self._reached
        if ahead < 0 or (ahead > _SKIP_BYTES and not self._connection.ignores_range):
            self._restart(position)
        try:
            for offset, data in self._chunks:
                self._reached = offset + len(data)
                self._recent.append((offset, data))
                while self._recent[0][0] < offset - _RECENT_BYTES:
                    self._recent.popleft()
                if position < self._reached:
                    return memoryview(data)[position - offset :]
        except BaseException:
            self._restart(position)  # a finished generator would pass for the end of the file
            raise
        return memoryview(b"")

    def close(self) -> None:
        self._chunks.close()
        self._connection.close()
        super().close()

    def _restart(self, position: int) -> None:
        self._chunks.close()
        self._recent.clear()
        self._chunks, self._reached = self._from(position), position

    def _from(self, start: int) -> Generator[tuple[int, bytes]]:
        connection, length = self._connection, _FIRST_REQUEST_BYTES
        while connection.size is None or start < connection.size:
            yield from connection.chunks(start, start + length)
            if connection.ignores_range:
                return
            start, length = start + length, 4 * length
