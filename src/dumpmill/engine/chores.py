"""Many small pieces of work on files, such as copying and deleting, which a cluster's workers may not be able to see."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from functools import partial

from dumpmill.engine.base import R, S, Settings, open_engine

_TASKS_PER_WORKER = 8


def on_own_cores(function: Callable[[S], R], items: Sequence[S], threads: int) -> list[R]:
    """`function` of each item, in the job's own processes under every engine."""
    size = 1 + len(items) // (_TASKS_PER_WORKER * threads)
    tasks = [items[start : start + size] for start in range(0, len(items), size)]
    engine = open_engine(Settings(threads=threads))
    return list(itertools.chain.from_iterable(engine.map(partial(_each, function), tasks)))


def _each(function: Callable[[S], R], items: Iterable[S]) -> list[R]:
    return list(map(function, items))
