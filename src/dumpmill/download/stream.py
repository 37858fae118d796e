"""Feeding spools from the mirrors, a little ahead of their readers.

One process downloads, because a checksum has to see a file in order and the mirrors limit connections.
"""

import hashlib
import multiprocessing
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import deepcopy
from dataclasses import dataclass
from multiprocessing.connection import Connection
from pathlib import Path

from isal.isal_zlib import crc32

from dumpmill import storage
from dumpmill.download.published import Published
from dumpmill.download.site import DumpSite
from dumpmill.download.spool import STRIDE_BYTES, Spool, Stopped
from dumpmill.download.transfer import Transfer
from dumpmill.engine.local import START_METHOD
from dumpmill.engine.tuning import tune_process
from dumpmill.errors import Setback

_UNHASHED_BYTES = 1 << 28  # held in memory while an earlier piece is late


class WrongBytes(Setback):
    """Whatever was made from the file that this names has to go."""


@dataclass(frozen=True)
class Feed:
    file: Published
    spool: Spool
    journal: Path
    """The CRC of every piece that readers were given, in this run or an earlier one."""

    @property
    def passed(self) -> Path:
        """Exists if all that they were given was right."""
        return self.journal.with_suffix(".passed")


@contextmanager
def feeding(site: DumpSite, feeds: Sequence[Feed], needed_from: Callable[[], int], ahead: int) -> Iterator[None]:
    """Stream the files in turn. The block ends well only if each has passed its checksum.

    `needed_from` gives the first place that a reader may still want; what lies before it is deleted.
    """
    if not feeds:
        yield
        return
    spool = feeds[0].spool
    storage.remove(spool.folder)
    # Not a thread, because the engine forks and its workers would inherit the connections.
    context = multiprocessing.get_context(START_METHOD)
    receiver, sender = context.Pipe(duplex=False)
    feeder = _Feeder(site, needed_from, max(ahead, 2 * STRIDE_BYTES))
    process = context.Process(target=feeder.run, args=[feeds, sender], daemon=True)  # type: ignore[attr-defined]
    process.start()
    sender.close()
    outcome: list[Exception | None] = [Setback("The download was killed; finished shards are kept, so run again.")]

    def watch() -> None:
        with receiver, suppress(EOFError):
            outcome[0] = receiver.recv()
        try:
            spool.stop()
        except OSError:  # a full disk
            storage.remove(spool.folder)
            spool.stop()

    watcher = threading.Thread(target=watch, daemon=True)
    watcher.start()
    try:
        with suppress(Stopped):
            yield
        watcher.join()
        if outcome[0]:
            raise outcome[0]
    finally:
        process.kill()
        watcher.join()
        process.join()
        storage.remove(spool.folder)


class _Feeder:
    def __init__(self, site: DumpSite, needed_from: Callable[[], int], ahead: int) -> None:
        self._site = deepcopy(site)
        self._needed_from = needed_from
        self._ahead = ahead
        self._needed = self._furthest = 0
        self._looked = 0.0
        self._spooled: deque[tuple[int, str]] = deque()  # each piece's end and location

    def run(self, feeds: Sequence[Feed], outcome: Connection) -> None:
        tune_process()
        try:
            for feed in feeds:
                self._feed(feed)
            outcome.send(None)
        except Exception as error:
            outcome.send(error)

    def _feed(self, feed: Feed) -> None:
        file, spool, pieces = feed.file, feed.spool, feed.spool.pieces
        feed.passed.unlink(missing_ok=True)
        unhashed: dict[int, bytes] = {}
        digest, hashed = hashlib.new(file.checksum.algorithm), 0
        with feed.journal.open("a+b", buffering=0) as journal:
            journal.seek(0)
            given = dict(line.split() for line in journal.read().split(b"\n") if line.endswith(b"."))

            def keep(index: int, data: bytes, _url: str) -> None:
                number, crc = b"%d" % index, b"%d." % crc32(data)
                if given.get(number, crc) != crc:
                    raise WrongBytes(file.name)
                journal.write(b"\n%b %b" % (number, crc))
                if spool.start + pieces.start(index + 1) > self._needed:
                    spool.put(index, data)
                unhashed[index] = data

            transfer = Transfer(self._site.copies(file.dataset, file.path), pieces, range(pieces.count), keep)
            transfer.limit = self._limit(spool, 0)
            with transfer:
                for arrived in transfer.arrivals():
                    for index in range(hashed, arrived):
                        digest.update(unhashed.pop(index))
                        self._spooled.append((spool.start + pieces.start(index + 1), spool.piece(index)))
                    hashed = arrived
                    transfer.limit = self._limit(spool, hashed)
        if digest.hexdigest() != file.checksum.digest:
            raise WrongBytes(file.name)
        feed.passed.touch()

    def _limit(self, spool: Spool, hashed: int) -> int:
        """How far into its file the download may go. Frees what is behind the readers."""
        if time.monotonic() - self._looked > 2 * spool.poll_seconds:
            if (parent := multiprocessing.parent_process()) and not parent.is_alive():
                sys.exit(1)
            self._needed = self._needed_from()
            self._furthest = max(self._furthest, self._needed, spool.furthest_reader())
            while self._spooled and self._spooled[0][0] <= self._needed:
                storage.remove(self._spooled.popleft()[1])
            self._looked = time.monotonic()
        return min(self._furthest + self._ahead - spool.start, spool.pieces.start(hashed) + _UNHASHED_BYTES)
