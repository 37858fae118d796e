"""The Spark back end: one task per shard, and Spark SQL."""

import itertools
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import TYPE_CHECKING

from dumpmill.engine.base import R, S, Settings, Tables
from dumpmill.engine.local import LocalEngine
from dumpmill.engine.spark.installation import use_installation

if TYPE_CHECKING:
    from dumpmill.engine.spark.application import Application

# Shards that are drawn from an iterator may carry data, and the driver holds a whole batch of them.
_LARGEST_BATCH = 256


class SparkEngine:
    """Starts its application on first use, and none for work that fits in a single task."""

    def __init__(self, settings: Settings, title: str) -> None:
        self._settings = settings
        self._title = title
        self._local = LocalEngine(settings)

    @cached_property
    def _application(self) -> "Application":
        use_installation()  # decides which pyspark the next line imports
        from dumpmill.engine.spark.application import Application

        return Application(self._settings, self._title)

    def map(
        self, function: Callable[[S], R], shards: Iterable[S], done: Callable[[int], None] | None = None
    ) -> Iterator[R]:
        remaining = iter(shards)
        first = list(itertools.islice(remaining, 2))
        if len(first) < 2:
            yield from self._local.map(function, first, done)
            return
        application = self._application
        from dumpmill.engine.spark.tasks import Tasks

        numbered = enumerate(itertools.chain(first, remaining))
        whole = len(shards) if isinstance(shards, Sequence) else None
        tasks = Tasks(application, function, done)
        while batch := list(itertools.islice(numbered, whole or min(4 * application.cores(), _LARGEST_BATCH))):
            yield from tasks.run(batch)

    def sql(self, query: str, tables: Tables, output: str) -> list[str]:
        if all(len(files) < 2 for files in tables.values()):
            return self._local.sql(query, tables, output)
        application = self._application
        from dumpmill.engine.spark.queries import run_query

        with application.working(sum(map(len, tables.values())), shuffles=True):
            return run_query(application.session, query, tables, output)

    def close(self) -> None:
        if "_application" in vars(self):
            self._application.stop()
