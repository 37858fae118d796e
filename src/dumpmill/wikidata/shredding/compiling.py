"""Compiling the kernels with Numba, once for each version of their code."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

# Numba's cache notices a change to a kernel's own file, but not to the files whose functions it calls.
_CALLED = zlib.crc32(b"".join(Path(__file__).with_name(name).read_bytes() for name in ("memory.py", "tokens.py")))


def kernel(function: F) -> F:
    """For what Python calls."""
    function.__qualname__ += f"_{_CALLED:08x}"  # which names the file in the cache
    try:
        return cast("F", njit(cache=True)(function))
    except RuntimeError:  # neither the package's folder nor the user's cache can be written
        return cast("F", njit(function))


def helper(function: F) -> F:
    """For what only kernels call. A real call would cost a loop all its vector registers."""
    return register_jitable(forceinline=True)(function)
