"""Runs a function in a process that may use only so much memory and CPU time."""

import multiprocessing
import resource
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool

import psutil
import pytest

_call = None


def capped(function, *arguments, memory_mb=500, seconds=20):
    """Return what the function returns, or raise what it raises. The memory is beyond what the test holds already.

    Past the memory it raises MemoryError or dies, and past the seconds it dies, which fails the test.
    """
    global _call
    _call = function, arguments  # a forked process inherits it, so closures and large inputs need no pickling
    try:
        with ProcessPoolExecutor(1, multiprocessing.get_context("fork")) as pool:
            return pool.submit(_run, memory_mb, seconds).result()
    except BrokenProcessPool:
        pytest.fail(f"It died within {memory_mb} MB and {seconds} CPU seconds.")
    finally:
        _call = None


def _run(memory_mb, seconds):
    if psutil.LINUX:  # macOS enforces no limit on memory
        limit = psutil.Process().memory_info().data + memory_mb * 10**6
        resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))
    resource.setrlimit(resource.RLIMIT_CPU, (seconds, seconds))
    function, arguments = _call
    return function(*arguments)
