"""The local back end: a process pool and DuckDB."""

import glob
import itertools
import os
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any

from dumpmill import storage
from dumpmill.engine.base import R, S, Settings, Tables, log_failure
from dumpmill.engine.pool import Pool, WorkerKilled

# Forked workers inherit the job's imports and tables, but only Linux forks safely.
START_METHOD = "fork" if sys.platform == "linux" else "spawn"


class LocalEngine:
    def __init__(self, settings: Settings, start_method: str = START_METHOD) -> None:
        self._settings = settings
        self._start_method = start_method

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
        remaining = iter(shards)
        if not (first := list(itertools.islice(remaining, 1))):
            return
        pool, threads = Pool(function, size, self._start_method), ThreadPoolExecutor(size)
        reporting = threading.Lock()

        def run(index: int, shard: S) -> R:
            try:
                result = pool.call(shard)
            except Exception as error:
                if not isinstance(error, WorkerKilled):  # which every waiting shard gets
                    log_failure(index, error)
                raise
            if done:
                with reporting:
                    done(index)
            return result

        pending: deque[Future[R]] = deque()
        try:
            for index, shard in enumerate(itertools.chain(first, remaining)):
                pending.append(threads.submit(run, index, shard))
                if len(pending) > ahead:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            threads.shutdown(cancel_futures=True)
            pool.close()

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
                    # Otherwise a folder named like `title=x` would replace that column.
                    database.read_parquet(list(map(glob.escape, files)), hive_partitioning=False).create_view(name)
                database.sql(query).write_parquet(result)
        return [result]

    def close(self) -> None:
        """Each verb cleans up after itself."""
