"""A pool of processes, each with a pipe of its own.

Those of the standard library share one, and wait for ever if a worker is killed halfway through sending a result.
"""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import Any, Generic

from dumpmill.engine.base import R, S
from dumpmill.errors import DumpmillError, Setback


class WorkerKilled(Setback):
    pass


class Pool(Generic[S, R]):
    def __init__(self, function: Callable[[S], R], size: int, start_method: str) -> None:
        context: Any = multiprocessing.get_context(start_method)
        self._idle: SimpleQueue[Connection] = SimpleQueue()
        self._workers = []
        for _ in range(size):
            ours, theirs = context.Pipe()
            with theirs:  # closed before the next fork, so that it ends with its worker
                process = context.Process(target=_serve, args=[function, theirs], daemon=True)
                process.start()
            self._workers.append((process, ours))
            self._idle.put(ours)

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
        for _, pipe in self._workers:
            with pipe, suppress(OSError):
                pipe.send([])
        for process, _ in self._workers:
            process.join()


def _serve(function: Callable[[Any], Any], pipe: Connection) -> None:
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
