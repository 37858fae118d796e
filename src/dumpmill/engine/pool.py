"""A pool of processes, each with a pipe of its own.

Those of the standard library share one, and wait for ever if a worker is killed halfway through sending a result.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable, Sequence
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Generic

from dumpmill.engine.base import R, S
from dumpmill.errors import DumpmillError, Setback

# Starting a process takes its parent over a millisecond, so the job starts only so many, and those start the rest.
TEAMS = 16


class WorkerKilled(Setback):
    pass


class Pool(Generic[S, R]):
    def __init__(self, function: Callable[[S], R], size: int, start_method: str) -> None:
        context: Any = multiprocessing.get_context(start_method)
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._pipes: list[Connection] = []
        self._leaders = []
        for team in range(min(size, TEAMS)):
            ours, theirs = zip(*(context.Pipe() for _ in range(team, size, TEAMS)), strict=True)
            self._leaders.append(context.Process(target=_lead, args=[function, theirs, context], daemon=True))
            self._leaders[-1].start()
            for pipe in theirs:  # before the next fork, so that it ends with its worker
                pipe.close()
            self._pipes += ours
        for pipe in self._pipes:
            self._idle.put(pipe)

    def call(self, shard: S) -> R:
        """Waits for the result, so each worker takes a thread to keep it busy."""
        pipe = self._idle.get()
        try:
            pipe.send([shard])
            result: R
            result, error = pipe.recv()
        except (EOFError, OSError):
            raise WorkerKilled(
                "A worker process was killed, most likely for lack of memory; finished shards are kept, so run again."
            ) from None
        finally:
            self._idle.put(pipe)
        if error:
            raise error
        return result

    def close(self) -> None:
        """Once no call is under way."""
        for pipe in self._pipes:
            with pipe, suppress(OSError):
                pipe.send([])
        for process in self._leaders:
            process.join()


def _lead(function: Callable[[Any], Any], pipes: Sequence[Connection], context: Any) -> None:
    multiprocessing.current_process().daemon = False  # a daemon may start no process
    others = [context.Process(target=_serve, args=[function, pipe, pipes], daemon=True) for pipe in pipes[1:]]
    for process in others:
        process.start()
    _serve(function, pipes[0], pipes)
    for process in others:
        process.join()


def _serve(function: Callable[[Any], Any], pipe: Connection, team: Sequence[Connection]) -> None:
    for other in set(team) - {pipe}:
        other.close()
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):  # the job has gone
        while given := pipe.recv():
            try:
                pipe.send((function(given.pop()), None))
            except Exception as error:
                if not isinstance(error, DumpmillError):
                    error.add_note(f"In a worker: {traceback.format_exc()}")
                _send_error(pipe, error)


def _send_error(pipe: Connection, error: Exception) -> None:
    try:
        pipe.send((None, error))
    except Exception:  # it cannot be pickled
        pipe.send((None, RuntimeError("".join(traceback.format_exception(error)))))


def _exit_with_parent() -> None:
    """The workers of a killed job would otherwise go on writing."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
