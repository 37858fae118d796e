"""Measures where and when a piece of work ran, and what it cost."""

import os
import re
import resource
import socket
import sys
import time
from pathlib import Path
from typing import NamedTuple


class Usage(NamedTuple):
    host: str
    process: int
    started: float
    """Seconds since 1970, by that host's clock."""
    seconds: float
    cpu_seconds: float
    """Of the process, its threads, and the children that ended meanwhile."""
    peak_bytes: int
    """The most memory that the process, or one such child, has held so far."""
    read_bytes: int
    written_bytes: int
    """Through read and write calls, whether or not a cache spared the disk. Only Linux tells; elsewhere both are 0."""
    load: float
    """The host's load average over the minute before the end."""
    input_bytes: int
    """A shard's size, and 0 for other work."""


class Meter:
    """Counts from its making, or from the start of the process."""

    def __init__(self, whole_process: bool = False) -> None:
        # A process spends its start importing, so its CPU time is close to its age.
        self._started = time.time() - (time.process_time() if whole_process else 0)
        self._before = (0.0, 0, 0) if whole_process else _spent()

    def read(self, input_bytes: int = 0) -> Usage:
        cpu_seconds, read, written = (now - before for now, before in zip(_spent(), self._before, strict=True))
        times = round(self._started, 3), round(time.time() - self._started, 3), round(cpu_seconds, 3)
        peak, load = _peak_bytes(), round(os.getloadavg()[0], 2)
        return Usage(socket.gethostname(), os.getpid(), *times, peak, int(read), int(written), load, input_bytes)


def _spent() -> tuple[float, int, int]:
    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    cpu_seconds = time.process_time() + children.ru_utime + children.ru_stime
    return cpu_seconds, _told_by_linux("io", "rchar"), _told_by_linux("io", "wchar")


def _peak_bytes() -> int:
    # On Linux, ru_maxrss starts at the size of the program that started this one.
    own = _told_by_linux("status", "VmHWM") or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return max(own, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss) * (1 if sys.platform == "darwin" else 1024)


def _told_by_linux(file: str, field: str) -> int:
    try:
        found = re.search(rf"^{field}:\s*(\d+)".encode(), Path("/proc/self", file).read_bytes(), re.MULTILINE)
    except OSError:
        return 0
    return int(found[1]) if found else 0
