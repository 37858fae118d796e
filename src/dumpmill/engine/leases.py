"""One run at a time in a `work` on an object store, which has no locks.

Each process that uses the store keeps rewriting a claim there, and one that stays the same for a while is a dead one's.
No two clocks are compared. A claim is written before the others are listed, so of two runs at least one sees the other.
"""

import os
import sys
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from dumpmill import storage

SECONDS_TO_RENEW = 5.0
SECONDS_TO_EXPIRE = 60.0


class Lease:
    def __init__(self, work: str, holder: str) -> None:
        """A run, its jobs and its reruns are one `holder`. A lock elsewhere keeps those apart."""
        self._work, self._holder = work, holder
        self._claims, self._latest = f"{work}/run/claims", f"{work}/run/holder"
        self._own = f"{self._claims}/{holder}.{uuid.uuid4().hex}"

    def acquire(self, say: Callable[[str], None]) -> bool:
        """False if another holder is alive. Whatever the answer, `release` has to follow."""
        self._renew()
        if seen := self._rivals():
            say(f"Waiting up to {SECONDS_TO_EXPIRE:.0f} s to see whether another run is still writing to {self._work}.")
        left, deadline = seen, time.monotonic() + SECONDS_TO_EXPIRE
        while left and time.monotonic() < deadline:
            time.sleep(SECONDS_TO_RENEW / 2)
            self._renew()
            if not (left := self._rivals()).items() <= seen.items():
                return False
        for name in left:
            storage.remove(f"{self._claims}/{name}")
        return True

    def latest_holder(self) -> str:
        return _read(self._latest)

    def become_latest_holder(self) -> None:
        storage.write_bytes(self._latest, self._holder.encode())

    @contextmanager
    def kept(self) -> Iterator[None]:
        """A process whose lease went to another run, while it was suspended or cut off, ends as if it were killed."""
        self._keep()
        done = threading.Event()

        def keep_on() -> None:
            while not done.wait(SECONDS_TO_RENEW):
                self._keep()

        (thread := threading.Thread(target=keep_on, daemon=True)).start()
        try:
            yield
        finally:
            done.set()
            thread.join()

    def release(self) -> None:
        with suppress(Exception):  # it expires by itself
            storage.remove(self._own)

    def clear_own_dead(self) -> None:
        """Once the holder's earlier processes are known to have ended, so that no other run waits for them."""
        for name in storage.names_in(self._claims):
            if name.startswith(self._holder) and not self._own.endswith(name):
                storage.remove(f"{self._claims}/{name}")

    def _keep(self) -> None:
        with suppress(Exception):  # each client has a family of its own, and the next try may pass
            self._renew()
            if self.latest_holder() not in (self._holder, ""):
                self.release()
                print(f"Another run has taken over {self._work}; run again once it has ended.", file=sys.stderr)
                os._exit(1)

    def _renew(self) -> None:
        storage.write_bytes(self._own, uuid.uuid4().hex.encode())

    def _rivals(self) -> dict[str, str]:
        names = (name for name in storage.names_in(self._claims) if not name.startswith(self._holder))
        return {name: _read(f"{self._claims}/{name}") for name in names}


def _read(location: str) -> str:
    system, path = storage.filesystem(location)
    try:
        return str(system.cat_file(path).decode())  # in one request, since the file may be replaced between two
    except FileNotFoundError:
        return ""
