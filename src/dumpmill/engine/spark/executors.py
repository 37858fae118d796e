"""Watches an application's executors: reports lost ones, ends a wait for none, and hands some to other jobs."""

import logging
import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from py4j.protocol import Py4JError
from pyspark import SparkContext

from dumpmill.engine.base import Settings, details
from dumpmill.engine.spark.shares import Board, Claim
from dumpmill.errors import Setback

log = logging.getLogger(__name__)

_SECONDS_BETWEEN_LOOKS = 1
_SECONDS_BETWEEN_NOTICES = 60
# A job that has only just asked may still get free executors, which take this long to start.
_SECONDS_OF_GRACE = 6


class Executors:
    def __init__(self, context: SparkContext, settings: Settings) -> None:
        self._context = context
        self._scala: Any = context._jsc.sc()
        self._convert: Any = context._jvm.PythonUtils  # type: ignore[union-attr]
        self._patience = settings.spark_wait_minutes * 60
        properties = context.getConf()
        self._cores_each = int(properties.get("spark.executor.cores", "1"))
        elastic = properties.get("spark.dynamicAllocation.enabled", "false") == "true"
        shares = settings.spark_scheduling == "fair" and str(context.master).startswith("spark://") and not elastic
        self._board = Board(Path(settings.shared_folder, "claims")) if shares and settings.shared_folder else None
        self._wanted, self._target = 0, -1
        self._working = self._shuffles = self._gave_up = False
        self._held: set[str] = set()
        self._given: set[str] = set()
        self._served = self._noticed = self._nobody_short = time.monotonic()
        self._closed = threading.Event()
        self._watcher = threading.Thread(target=self._watch, daemon=True)
        self._watcher.start()

    @contextmanager
    def wanted(self, tasks: int, shuffles: bool) -> Iterator[None]:
        # The claim outlasts the tasks, because more of them usually follow at once.
        self._wanted = math.ceil(tasks / self._cores_each) or self._wanted
        self._working, self._shuffles = True, shuffles
        try:
            yield
        except Exception:
            if self._gave_up:
                raise Setback(
                    f"{self._context.master} gave this job no executor for {self._patience / 60:g} minutes; check that "
                    "it has live workers with free cores and memory, or raise spark.wait_minutes."
                ) from None
            raise
        finally:
            self._working = self._shuffles = self._gave_up = False

    def close(self) -> None:
        self._closed.set()
        self._watcher.join()
        if self._board:
            self._board.leave()

    def _watch(self) -> None:
        while not self._closed.wait(_SECONDS_BETWEEN_LOOKS):
            try:
                self._count()
                self._mind_the_wait()
                if self._board and self._wanted:
                    self._share(self._board)
            except (Py4JError, OSError):  # if it lasts, the job itself meets it too
                details.debug("could not look after the executors", exc_info=True)

    def _count(self) -> None:
        held = set(filter(None, self._scala.getExecutorIds().mkString(",").split(","))) - self._given
        for lost in sorted(self._held - held - self._given):
            log.warning("lost Spark executor %s; its tasks run again on another", lost)
        self._held = held

    def _mind_the_wait(self) -> None:
        now = time.monotonic()
        if self._held or not self._working:
            self._served = self._noticed = now
        elif now - self._served > self._patience:
            self._gave_up = True
            self._context.cancelAllJobs()
        elif now - self._noticed > _SECONDS_BETWEEN_NOTICES:
            self._noticed = now
            log.info("waiting for free cores on %s", self._context.master)

    def _share(self, board: Board) -> None:
        share = board.post(Claim(len(self._held), self._wanted))
        if share is None:
            self._nobody_short = time.monotonic()
        target = self._wanted if share is None else max(share, 1)
        if target != self._target:
            self._scala.requestTotalExecutors(target, 0, self._convert.toScalaMap({}))
            self._target = target
        surplus = sorted(self._held)[target:]
        # Executors keep a query's shuffled rows, whereas a shard that is cut short costs only itself.
        if surplus and not self._shuffles and time.monotonic() - self._nobody_short > _SECONDS_OF_GRACE:
            log.info("handing %d of %d executors to other jobs", len(surplus), len(self._held))
            self._given.update(surplus)
            self._scala.killExecutors(self._convert.toSeq(surplus))
            self._target = -1  # Spark lowers its own target by as many
