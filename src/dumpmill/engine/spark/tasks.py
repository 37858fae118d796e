"""Runs shards as Spark tasks, and hears how each one ends."""

import socket
import traceback
from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING, Any, Generic

from pyspark.accumulators import AccumulatorParam

from dumpmill.engine.base import R, S, log_failure
from dumpmill.engine.spark.shipping import StoreAccess
from dumpmill.errors import DumpmillError

if TYPE_CHECKING:
    from dumpmill.engine.spark.application import Application

Outcomes = dict[int, Exception | None]

# These depend on the worker or the moment, so Spark should try again elsewhere.
_WORTH_RETRYING = (ConnectionError, TimeoutError, MemoryError, ImportError)


class Tasks(Generic[S, R]):
    def __init__(
        self, application: "Application", function: Callable[[S], R], done: Callable[[int], None] | None
    ) -> None:
        self._application = application
        self._done = done
        self._outcomes: Outcomes = {}
        self._unheard = 0
        with application.working(0):
            self._function = application.context.broadcast(function)
            self._reports = application.context.accumulator(Outcomes(), _Reports(self._hear))

    def run(self, batch: list[tuple[int, S]]) -> Iterator[R]:
        function, reports, access = self._function, self._reports, StoreAccess()

        def task(numbered: tuple[int, S]) -> R | Exception:
            index, shard = numbered
            access.grant()
            try:
                result = function.value(shard)
            except _WORTH_RETRYING:
                raise
            except Exception as error:  # Spark would try it again, and then bury it in a Java trace
                if not isinstance(error, DumpmillError):
                    error.add_note(f"On {socket.gethostname()}: {traceback.format_exc()}")
                reports.add({index: error})
                return error
            reports.add({index: None})
            return result

        try:
            with self._application.working(len(batch)):
                results = self._application.context.parallelize(batch, len(batch)).map(task).collect()
        except DumpmillError:
            if first := self._outcomes.get(self._unheard):
                raise first from None
            raise
        for result in results:
            if isinstance(result, Exception):
                raise result
            yield result

    def _hear(self, index: int, error: Exception | None) -> None:
        self._outcomes[index] = error
        if error:
            log_failure(index, error)
        elif self._done:
            self._done(index)
        while self._outcomes.get(self._unheard, True) is None:
            del self._outcomes[self._unheard]
            self._unheard += 1
        # Only now is it certain which failure comes first, so that every engine reports the same one.
        if self._unheard in self._outcomes:
            self._application.context.cancelAllJobs()


class _Reports(AccumulatorParam[Outcomes]):
    """Spark merges a task's accumulators on the driver when the task ends, which makes them a report."""

    def __init__(self, hear: Callable[[int, Exception | None], None] | None = None) -> None:
        self._hear = hear

    def __reduce__(self) -> tuple[Any, ...]:
        return _Reports, ()  # the listener stays on the driver

    def zero(self, value: Outcomes) -> Outcomes:
        return {}

    def addInPlace(self, value1: Outcomes, value2: Outcomes) -> Outcomes:
        if self._hear is None:
            return value1 | value2
        for index, error in value2.items():
            self._hear(index, error)
        return value1
