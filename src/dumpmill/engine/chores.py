"""Many small pieces of work, such as copying and deleting, on files that a cluster's workers may not see."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from dumpmill.engine.base import R, S, Settings, open_engine
from dumpmill.engine.journal import timed_pass

_TASKS_PER_WORKER = 8


def on_own_cores(function: Callable[[S], R], items: Sequence[S], threads: int) -> list[R]:
    """`function` of each item, in the job's own processes under every engine."""
    if not items:
        return []
    size = 1 + len(items) // (_TASKS_PER_WORKER * threads)
    tasks = [items[start : start + size] for start in range(0, len(items), size)]
    engine = open_engine(Settings(threads=threads))
    with timed_pass("files"):
        return list(itertools.chain.from_iterable(engine.map(partial(_each, function), tasks)))


def _each(function: Callable[[S], R], items: Iterable[S]) -> list[R]:
    return list(map(function, items))
