"""The servers that a job downloads from, and what it has learnt about them."""

import logging
import threading
from collections.abc import Iterator, Mapping
from typing import Any

from dumpmill.web.failures import Changed, Missing, NetworkError

log = logging.getLogger(__name__)


class Mirror:
    def __init__(self, connections: int = 1, contact: str | None = None) -> None:
        self.connections = connections
        self.contact = contact
        self.slots = threading.Semaphore(connections)
        """A connection that hangs still counts when the next file begins."""
        self.honours_range = False
        """As far as is known."""
        self.fault: NetworkError | None = None
        """Why it was dropped."""

    def __reduce__(self) -> tuple[Any, ...]:
        """A copy is for another process, where no slot is taken."""
        return Mirror, (self.connections, self.contact), {"fault": self.fault}

    def report(self, error: NetworkError) -> None:
        """A mirror that lacks one file may well have the next."""
        log.info("leaving out %s", error)
        if not isinstance(error, Missing | Changed):
            self.fault = error


Copies = Mapping[str, Mirror]
"""The URLs of one file, each with its mirror."""


def in_turn(copies: Copies) -> Iterator[tuple[str, Mirror, bool]]:
    """Those that are not dropped, each with whether another follows."""
    left = [(url, mirror) for url, mirror in copies.items() if not mirror.fault]
    for number, (url, mirror) in enumerate(left, 1):
        yield url, mirror, number < len(left)
