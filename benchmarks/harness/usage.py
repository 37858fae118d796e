"""What a command costs, with every process that it starts."""

import os
import resource
import shlex
import signal
import subprocess
import sys
import tempfile
import time
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import psutil

_MARK = "DUMPMILL_BENCH_RUN"
_SAMPLE_SECONDS = 0.1
_LINGER_SECONDS = 60
_MAXRSS_BYTES = 1 if sys.platform == "darwin" else 1024


class BenchmarkError(Exception):
    """Something could not be measured."""


@dataclass(frozen=True)
class Usage:
    wall: float
    """Seconds until the command itself ended."""
    cpu: float
    """User and system seconds of the whole process tree."""
    peak_mb: float
    """The most memory that any one process held."""

    def __str__(self) -> str:
        return f"{self.wall:.1f} s, {self.cpu:.1f} CPU s, {self.peak_mb:,.0f} MB"

    def beyond(self, start_up: "Usage") -> "Usage":
        return Usage(self.wall - start_up.wall, self.cpu - start_up.cpu, self.peak_mb)


def measure(command: Sequence[str | Path], cwd: Path | None = None) -> Usage:
    """Run a command to its end, discarding its output.

    The kernel's account is exact, but lacks every process that its parent did not wait for, such as Spark's JVM and
    Python workers. Sampling sees those, but not the last moments of each. Both err low, so the larger one counts.
    """
    words = [str(word) for word in command]
    tree = _Tree()
    with tempfile.TemporaryFile() as errors, ThreadPoolExecutor(1) as waiter:
        start = time.perf_counter()
        process = subprocess.Popen(
            words,
            cwd=cwd,
            env=os.environ | {_MARK: tree.mark},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        ending = waiter.submit(lambda: (os.wait4(process.pid, 0), time.perf_counter()))
        while not ending.done():
            with suppress(TimeoutError):
                ending.result(_SAMPLE_SECONDS)
            tree.sample()
        (_, status, account), end = ending.result()
        process.returncode = os.waitstatus_to_exitcode(status)
        if process.returncode:
            errors.seek(0)
            last_lines = errors.read().decode(errors="replace").splitlines()[-20:]
            raise BenchmarkError("\n".join([f"{shlex.join(words)} ended with {process.returncode}:", *last_lines]))
    while tree.sample():
        if time.perf_counter() > end + _LINGER_SECONDS:
            raise BenchmarkError(f"{shlex.join(words)} left the processes {sorted(tree.running)} running.")
        time.sleep(_SAMPLE_SECONDS)
    # A child's peak starts at its parent's, so only a higher one is its own.
    is_own_peak = account.ru_maxrss > resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    peak = max(tree.peak_bytes, account.ru_maxrss * _MAXRSS_BYTES if is_own_peak else 0)
    return Usage(end - start, max(account.ru_utime + account.ru_stime, sum(tree.cpu.values())), peak / 1e6)


@contextmanager
def killed_at_the_end(leader: subprocess.Popen[Any]) -> Iterator[None]:
    """With its whole process group, if it is still running."""
    try:
        yield
    finally:
        if leader.poll() is None:
            os.killpg(leader.pid, signal.SIGKILL)
        leader.wait()


class _Tree:
    """A command's processes, known by a mark in their environment, which they keep when their parent is gone."""

    def __init__(self) -> None:
        self.mark = uuid.uuid4().hex
        self.running: dict[int, psutil.Process] = {}
        self.cpu: dict[psutil.Process, float] = {}
        self.peak_bytes = 0
        self._seen = set(psutil.pids())

    def sample(self) -> bool:
        """Whether any of them is still running."""
        self._find_new()
        running = {}
        for pid, process in self.running.items():
            with suppress(psutil.Error), process.oneshot():
                times = process.cpu_times()
                self.cpu[process] = times.user + times.system
                self.peak_bytes = max(self.peak_bytes, process.memory_info().rss)
                if process.status() != psutil.STATUS_ZOMBIE:
                    running[pid] = process
        self.running = running
        return bool(running)

    def _find_new(self) -> None:
        pids = set(psutil.pids())
        for pid in sorted(pids - self._seen):
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                if process.ppid() in self.running or process.environ().get(_MARK) == self.mark:
                    self.running[pid] = process
        self._seen = pids
