"""Sets a process up for working through shards."""

import ctypes
import gc
import platform
from functools import cache

_M_TRIM_THRESHOLD, _M_MMAP_THRESHOLD = -1, -3


@cache
def tune_process() -> None:
    gc.set_threshold(100_000)  # shards make many objects and few cycles
    if platform.libc_ver()[0] == "glibc":
        # Otherwise each large buffer goes back to the kernel and is faulted in again, at up to a fifth of the time.
        libc = ctypes.CDLL(None)
        libc.mallopt(_M_MMAP_THRESHOLD, 32 << 20)
        libc.mallopt(_M_TRIM_THRESHOLD, 128 << 20)
