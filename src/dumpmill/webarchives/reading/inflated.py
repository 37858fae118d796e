"""A deflated entry of a zip file, as a file that can step back cheaply and that ends where damage begins."""

from collections import deque
from collections.abc import Iterator
from typing import IO
from zipfile import ZipInfo

from isal import isal_zlib

from dumpmill.compression.gzip import GzipError
from dumpmill.web.seekable import SeekableReader

_FEED_BYTES = 1 << 12  # what the last feed holds is lost with an error
_PIECE_BYTES = 1 << 18
_RECENT_BYTES = 8 << 20


class Inflated(SeekableReader):
    """zipfile's own reader starts again at each step back, and withholds the last bytes if the checksum fails."""

    def __init__(self, packed: IO[bytes], entry: ZipInfo) -> None:
        self._packed, self._entry = packed, entry
        self.fault: str | None = None
        """Known once the end has been read."""
        self._restart()

    def size(self) -> int:
        return self._entry.file_size

    def bytes_at(self, position: int) -> memoryview:
        if self._recent and position < self._recent[0][0]:
            self._restart()
        for offset, data in reversed(self._recent):
            if offset <= position:
                if position < offset + len(data):
                    return memoryview(data)[position - offset :]
                break
        for offset, data in self._pieces:
            self._recent.append((offset, data))
            while self._recent[0][0] < offset - _RECENT_BYTES:
                self._recent.popleft()
            if position < offset + len(data):
                return memoryview(data)[position - offset :]
        return memoryview(b"")

    def close(self) -> None:
        self._packed.close()
        super().close()

    def _restart(self) -> None:
        self._recent: deque[tuple[int, bytes]] = deque()
        self._pieces = self._inflate()

    def _inflate(self) -> Iterator[tuple[int, bytes]]:
        self._packed.seek(0)
        decoder, offset, crc = isal_zlib.decompressobj(-15), 0, 0
        while not decoder.eof:
            feed = decoder.unconsumed_tail or self._packed.read(_FEED_BYTES)
            try:
                data = decoder.decompress(feed, _PIECE_BYTES)
            except GzipError:
                break
            if data:
                yield offset, data
                offset, crc = offset + len(data), isal_zlib.crc32(data, crc)
            elif not feed:
                break
        if not decoder.eof:
            self.fault = f"its deflated data is corrupt, so all is lost after byte {offset:,}"
        elif crc != self._entry.CRC:
            self.fault = "its checksum fails, so what it holds may be altered"
