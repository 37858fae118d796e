"""The Spark back end: one task per shard, and Spark SQL."""

import itertools
import logging
import os
import shutil
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from pyspark.accumulators import AccumulatorParam
from pyspark.sql import SparkSession

from dumpmill import storage
from dumpmill.engine.base import R, S, Settings, Tables
from dumpmill.engine.local import LocalEngine
from dumpmill.errors import DumpmillError

log = logging.getLogger(__name__)

_CONF = {
    "spark.ui.showConsoleProgress": "false",
    "spark.log.level": "ERROR",
    # The driver only hands out tasks, and a JVM with these options starts in half the time.
    "spark.driver.extraJavaOptions": "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC",
    "spark.sql.session.timeZone": "UTC",
}
_OWN_CORES_CONF = {
    "spark.ui.enabled": "false",
    "spark.driver.host": "127.0.0.1",
    "spark.driver.bindAddress": "127.0.0.1",
}


class SparkEngine:
    """Starts its session on first use, and none for work that fits in a single task."""

    def __init__(self, settings: Settings, title: str) -> None:
        self._settings = settings
        self._title = title
        self._local = LocalEngine(settings)

    @cached_property
    def _session(self) -> SparkSession:
        if not (os.environ.get("JAVA_HOME") or shutil.which("java")):
            raise DumpmillError(
                "Spark needs Java 17 or newer, and none was found; install it, or use the local engine."
            )
        os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
        settings = self._settings
        master = settings.spark_master or f"local[{settings.threads}]"
        conf = _CONF | ({} if settings.spark_master else _OWN_CORES_CONF) | dict(settings.spark_conf)
        session = SparkSession.builder.master(master).appName(f"dumpmill {self._title}").config(map=conf).getOrCreate()  # type: ignore[arg-type]
        log.info("started Spark application %s on %s", session.sparkContext.applicationId, master)
        return session

    def map(
        self, function: Callable[[S], R], shards: Iterable[S], done: Callable[[int], None] | None = None
    ) -> Iterator[R]:
        if isinstance(shards, Sequence) and len(shards) < 2:
            yield from self._local.map(function, shards, done)
            return
        context = self._session.sparkContext
        shipped = context.broadcast(function)
        finished = context.accumulator(frozenset(), _FinishedShards(done))

        def task(numbered: tuple[int, S]) -> R | DumpmillError:
            try:
                result = shipped.value(numbered[1])
            except DumpmillError as error:
                return error  # Spark would retry it, then bury the sentence in a Java trace
            finished.add(frozenset([numbered[0]]))
            return result

        size = len(shards) if isinstance(shards, Sequence) else 4 * context.defaultParallelism
        remaining = enumerate(shards)
        while batch := list(itertools.islice(remaining, size)):
            for result in context.parallelize(batch, len(batch)).map(task).collect():
                if isinstance(result, DumpmillError):
                    raise result
                yield result

    def sql(self, query: str, tables: Tables, output: str) -> list[str]:
        if all(len(files) < 2 for files in tables.values()):
            return self._local.sql(query, tables, output)
        import sqlglot

        for name, files in tables.items():
            self._session.read.parquet(*map(_unglobbed, files)).createOrReplaceTempView(name)
        rows = self._session.sql(sqlglot.transpile(query, read="duckdb", write="spark")[0])
        folder = storage.absolute(output)
        rows.write.mode("overwrite").parquet(_hadoop_url(folder))
        names = [name for name in storage.names_in(folder) if name.endswith(".parquet")]
        return [f"{folder}/{name}" for name in sorted(names, key=storage.natural_order)]

    def close(self) -> None:
        if "_session" in vars(self):
            self._session.stop()


class _FinishedShards(AccumulatorParam[frozenset[int]]):
    """Spark merges a task's accumulators on the driver when the task ends, which makes them a progress report."""

    def __init__(self, done: Callable[[int], None] | None = None) -> None:
        self._done = done

    def __reduce__(self) -> tuple[Any, ...]:
        return _FinishedShards, ()  # the listener stays on the driver

    def zero(self, value: frozenset[int]) -> frozenset[int]:
        return frozenset()

    def addInPlace(self, value1: frozenset[int], value2: frozenset[int]) -> frozenset[int]:
        if self._done is None:
            return value1 | value2
        for index in value2:
            self._done(index)
        return value1


def _hadoop_url(location: str) -> str:
    """On a cluster, a bare path would mean its default file system."""
    return location if storage.is_url(location) else f"file://{storage.absolute(location)}"


def _unglobbed(file: str) -> str:
    return "".join(f"\\{letter}" if letter in "[]{}*?\\" else letter for letter in _hadoop_url(file))
