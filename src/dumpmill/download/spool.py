"""The stretch of a streamed file that has arrived and is still needed, as small files that any worker can read."""

import io
import time
from contextlib import suppress
from dataclasses import dataclass
from typing import BinaryIO

from dumpmill import storage
from dumpmill.download.pieces import Pieces
from dumpmill.errors import Setback
from dumpmill.web.seekable import SeekableReader

STRIDE_BYTES = 1 << 22  # how often a reader says where it is


class Stopped(Setback):
    """The bytes will not come. Whoever feeds the spool knows why."""


@dataclass(frozen=True)
class Spool:
    """One file's. The files of a stream share the folder, and places are counted through all of them."""

    folder: str
    start: int
    pieces: Pieces

    @property
    def poll_seconds(self) -> float:
        return 0.3 if storage.is_url(self.folder) else 0.02

    def open(self) -> BinaryIO:
        """A file whose reads wait for their bytes."""
        return io.BufferedReader(_Reader(self), 1 << 16)

    def piece(self, index: int) -> str:
        return f"{self.folder}/pieces/{self.start + self.pieces.start(index)}"

    def put(self, index: int, data: bytes) -> None:
        storage.write_bytes(self.piece(index), data)

    def announce(self, offset: int) -> None:
        storage.write_bytes(f"{self.folder}/readers/{self.start + offset}", b"")

    def furthest_reader(self) -> int:
        """The furthest place that was announced since the last call."""
        names = storage.names_in(f"{self.folder}/readers")
        for name in names:
            storage.remove(f"{self.folder}/readers/{name}")
        return max((int(name) for name in names if name.isdecimal()), default=0)

    def stop(self) -> None:
        storage.write_bytes(f"{self.folder}/state/stopped", b"")

    def wait_for(self, index: int) -> bytes:
        while (data := self._get(index)) is None:
            if storage.names_in(f"{self.folder}/state") and self._get(index) is None:
                raise Stopped("The download stopped before this part of the file had arrived.")
            time.sleep(self.poll_seconds)
        return data

    def _get(self, index: int) -> bytes | None:
        with suppress(FileNotFoundError):
            data = storage.read_bytes(self.piece(index))
            if len(data) == self.pieces.bytes_in(index):  # or it is still being written
                return data
        return None


class _Reader(SeekableReader):
    def __init__(self, spool: Spool) -> None:
        self._spool = spool
        self._index = self._stride = -1
        self._data = b""

    def size(self) -> int:
        return self._spool.pieces.size

    def bytes_at(self, position: int) -> memoryview:
        if position >= self.size():
            return memoryview(b"")
        if position // STRIDE_BYTES > self._stride:
            self._stride = position // STRIDE_BYTES
            self._spool.announce(position)
        index, offset = divmod(position, self._spool.pieces.length)
        if index != self._index:
            self._data, self._index = self._spool.wait_for(index), index
        return memoryview(self._data)[offset:]
