"""Progress of long steps."""

import logging
import time
from collections.abc import Callable
from datetime import timedelta

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 10
_SECONDS_BETWEEN_REPORTS = 0.5

watchers: list[Callable[[float, str], None]] = []
"""Each hears the share that is done and a line about it, more often than the log does."""


class Progress:
    def __init__(self, total_bytes: int) -> None:
        self._total = total_bytes
        self._done = 0
        self._started = self._logged = self._reported = time.monotonic()

    def advance(self, size: int) -> None:
        self._done += size
        now = time.monotonic()
        if self._done >= self._total:
            _report(1, "")
        elif self._done and now - self._reported >= _SECONDS_BETWEEN_REPORTS:
            self._reported = now
            share, rate = self._done / self._total, self._done / (now - self._started)
            left = timedelta(seconds=round((self._total - self._done) / rate))
            line = f"{int(100 * share)}% of {megabytes(self._total)}, {megabytes(rate)}/s, {left} left"
            _report(share, line)
            if now - self._logged >= SECONDS_BETWEEN_LINES:
                self._logged = now
                log.info("%s", line)


def _report(share: float, line: str) -> None:
    for watcher in watchers:
        watcher(share, line)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"
