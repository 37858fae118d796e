"""A file while it is downloaded, with a journal of the pieces that it holds."""

import os
from collections import defaultdict
from pathlib import Path

from isal.isal_zlib import crc32

from dumpmill.download.pieces import Pieces

EARLIER = "an earlier run"


class Draft:
    def __init__(self, target: Path, pieces: Pieces, identity: str | None) -> None:
        """An earlier run's pieces count only if it had the same `identity`."""
        self.pieces = pieces
        self.witnesses: dict[int, set[str]] = {}
        """For each piece that is here, the URLs that sent these very bytes."""
        self._sent: dict[int, dict[str, int]] = defaultdict(dict)
        self._target = target
        self._path = target.with_name(f".{target.name}.part")
        self._journal_path = target.with_name(f".{target.name}.journal")
        self._file = os.open(self._path, os.O_RDWR | os.O_CREAT, 0o666)
        heading = f"{pieces.size} {identity!a}"
        lines = self._journal_path.read_text("latin-1").splitlines() if self._journal_path.exists() else []
        if identity and lines[:1] == [heading]:
            self._resume(set(lines))
        else:
            os.ftruncate(self._file, 0)
            self._journal_path.write_text(heading)
        self._journal = self._journal_path.open("ab", buffering=0)

    def keep(self, index: int, data: bytes, url: str) -> None:
        written = 0
        while written < len(data):
            written += os.pwrite(self._file, data[written:], self.pieces.start(index) + written)
        crc = crc32(data)
        self._journal.write(f"\n{index} {crc}".encode())
        self._note(index, crc, url)

    def read(self, index: int) -> bytes:
        return os.pread(self._file, self.pieces.length, self.pieces.start(index))

    def contradicted(self) -> set[str]:
        """The URLs that sent other bytes than the file now holds."""
        return {url for index, sent in self._sent.items() for url in sent.keys() - self.witnesses[index]}

    def publish(self) -> None:
        self._path.replace(self._target)
        self._journal_path.unlink()

    def discard(self) -> None:
        self._path.unlink()
        self._journal_path.unlink()

    def close(self) -> None:
        os.close(self._file)
        self._journal.close()

    def _resume(self, lines: set[str]) -> None:
        """After a crash the journal may be ahead of the file, so each piece is checked."""
        noted = {line.partition(" ")[0] for line in lines}
        for index in range(self.pieces.count):
            if str(index) in noted and f"{index} {(crc := crc32(self.read(index)))}" in lines:
                self._note(index, crc, EARLIER)

    def _note(self, index: int, crc: int, url: str) -> None:
        self._sent[index][url] = crc
        self.witnesses[index] = {each for each, sent in self._sent[index].items() if sent == crc}
