"""Prints what the local pool costs its job, measured in a process with an extractor's imports."""

import importlib
import json
import time

from dumpmill.engine import Settings, open_engine
from dumpmill.engine.pool import TEAMS


def serial_seconds(workers: int, tasks: int) -> float:
    started = time.process_time()
    list(open_engine(Settings(threads=workers)).map(abs, range(tasks)))
    return time.process_time() - started


if __name__ == "__main__":
    importlib.import_module("dumpmill.wikipedia.extract")
    per_start = serial_seconds(TEAMS, TEAMS) / TEAMS
    per_worker = max(0, serial_seconds(128, 128) - TEAMS * per_start) / (128 - TEAMS)
    print(json.dumps({"per_start": per_start, "per_worker": per_worker, "per_task": serial_seconds(2, 2000) / 2000}))
