"""Holding the readers of a URL to `download.connections`, since Wikimedia blocks those who open too many."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import dataclass
from functools import partial
from itertools import islice

from dumpmill.engine import Engine, Step
from dumpmill.engine.base import R, S, Tables


def held_to(connections: int, step: Step) -> Step:
    """The same step, with no more than so many shards at work."""
    if step.settings.engine == "local" and step.settings.threads <= connections:
        return step
    held = copy(step)
    held.engine = _InTurns(step.engine, connections)
    return held


@dataclass(frozen=True)
class _InTurns:
    engine: Engine
    size: int

    def map(
        self, function: Callable[[S], R], shards: Iterable[S], done: Callable[[int], None] | None = None
    ) -> Iterator[R]:
        remaining, first = iter(shards), 0
        while turn := list(islice(remaining, self.size)):
            yield from self.engine.map(function, turn, done and partial(_shifted, done, first))
            first += len(turn)

    def sql(self, query: str, tables: Tables, output: str) -> list[str]:
        return self.engine.sql(query, tables, output)

    def close(self) -> None:
        self.engine.close()


def _shifted(done: Callable[[int], None], first: int, index: int) -> None:
    done(first + index)
