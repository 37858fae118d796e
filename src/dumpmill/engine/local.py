"""The local back end: a process pool and DuckDB."""

import multiprocessing
import os
import signal
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from functools import partial
from pathlib import Path
from typing import Any

from dumpmill import storage
from dumpmill.engine.base import R, S, Settings, Tables, log_failure
from dumpmill.errors import DumpmillError

# Forked workers inherit the job's imports and tables, but only Linux forks safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


class LocalEngine:
    def __init__(self, settings: Settings, start_method: str = START_METHOD) -> None:
        self._settings = settings
        self._context = multiprocessing.get_context(start_method)

    def map(
        self, function: Callable[[S], R], shards: Iterable[S], done: Callable[[int], None] | None = None
    ) -> Iterator[R]:
        workers = self._settings.threads
        ahead = 2 * workers
        if isinstance(shards, Sequence):
            workers, ahead = min(workers, len(shards)), len(shards)
        if workers > 1:
            yield from self._in_pool(function, shards, done, workers, ahead)
            return
        for index, shard in enumerate(shards):
            try:
                result = function(shard)
            except Exception as error:
                log_failure(index, error)
                raise
            if done:
                done(index)
            yield result

    def _in_pool(
        self, function: Callable[[S], R], shards: Iterable[S], done: Callable[[int], None] | None, size: int, ahead: int
    ) -> Iterator[R]:
        pool = ProcessPoolExecutor(size, self._context, _start_worker, (function,))
        pending: deque[Future[R]] = deque()
        try:
            for index, shard in enumerate(shards):
                pending.append(pool.submit(_call, shard))
                pending[-1].add_done_callback(partial(_report, done, index))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        except BrokenProcessPool:
            raise DumpmillError(
                "A worker process was killed, most likely for lack of memory; finished shards are kept, so run again."
            ) from None
        finally:
            pool.shutdown(cancel_futures=True)

    def sql(self, query: str, tables: Tables, output: str) -> list[str]:
        import duckdb

        storage.remove(output)
        result = f"{storage.absolute(output)}/00000.parquet"
        system, folder = storage.filesystem(output)
        system.makedirs(folder, exist_ok=True)
        remote = {file.partition("://")[0]: file for files in (*tables.values(), [result]) for file in files[:1]}
        # A job asks for memory by its threads, which on a laptop can be more than there is.
        installed_mb = os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") // 10**6
        # Spilling beside the output keeps it off a /tmp that may be held in memory.
        with tempfile.TemporaryDirectory(dir=None if storage.is_url(output) else folder) as spill:
            options: dict[str, Any] = {
                "threads": self._settings.threads,
                "memory_limit": f"{min(self._settings.memory_mb, installed_mb) // 2}MB",
                "temp_directory": str(Path(spill)),
                "autoinstall_known_extensions": False,
            }
            with duckdb.connect(config=options) as database:
                for file in filter(storage.is_url, remote.values()):
                    database.register_filesystem(storage.filesystem(file)[0])
                for name, files in tables.items():
                    database.read_parquet([_unglobbed(file) for file in files]).create_view(name)
                database.sql(query).write_parquet(result)
        return [result]

    def close(self) -> None:
        """Each verb cleans up after itself."""


def _unglobbed(file: str) -> str:
    return "".join(f"[{letter}]" if letter in "[*?" else letter for letter in file)


def _report(done: Callable[[int], None] | None, index: int, future: Future[Any]) -> None:
    if future.cancelled():
        return
    if (error := future.exception()) is None:
        if done:
            done(index)
    elif not isinstance(error, BrokenProcessPool):  # which every waiting shard gets
        log_failure(index, error)


_function: Callable[[Any], Any]


def _start_worker(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    """The workers of a killed job would otherwise wait for shards forever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(shard: Any) -> Any:
    return _function(shard)
