"""How many cores a command may use."""

import os
import sys


def available_cores() -> int:
    """Slurm and `taskset` allow fewer than the machine has."""
    return len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
