"""Progress lines for long steps."""

import logging
import time
from datetime import timedelta

log = logging.getLogger(__name__)

SECONDS_BETWEEN_LINES = 10


class Progress:
    def __init__(self, total_bytes: int) -> None:
        self._total = total_bytes
        self._done = 0
        self._started = self._shown = time.monotonic()

    def advance(self, size: int) -> None:
        self._done += size
        now = time.monotonic()
        if now - self._shown >= SECONDS_BETWEEN_LINES and 0 < self._done < self._total:
            self._shown = now
            rate = self._done / (now - self._started)
            left = timedelta(seconds=round((self._total - self._done) / rate))
            share = 100 * self._done // self._total
            log.info("%d%% of %s, %s/s, %s left", share, megabytes(self._total), megabytes(rate), left)


def megabytes(size: float) -> str:
    return f"{size / 1e6:,.1f} MB"
