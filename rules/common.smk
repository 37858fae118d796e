import re
import shlex
import sys
from contextlib import contextmanager
from pathlib import Path

from dumpmill.config import validate
from dumpmill.errors import DumpmillError
from dumpmill.storage import lock

# Snakemake puts this path into shell commands unquoted, which fails where it holds a space.
if Path(sys.executable).exists():
    sys.executable = shlex.quote(sys.executable)


@contextmanager
def plain_errors():
    try:
        yield
    except DumpmillError as error:
        sys.exit(str(error))


def one_of(names):
    """A wildcard constraint."""
    return "|".join(map(re.escape, names)) or "$^"


def slice_names(count):
    return [f"{number}of{count}" for number in range(1, count + 1)]


def hold_results():
    """Keep a second run out. Snakemake's own lock would outlive a kill, and this one does not."""
    try:
        lock(Path(settings.state, "run.lock"), wait=False)
    except BlockingIOError:
        sys.exit(f"Another run is writing to {settings.results}; wait for it to end, or choose another results folder.")


with plain_errors():
    settings = validate(config)


pathvars:
    results=settings.results,
    work=settings.local_work,
    logs=f"{settings.local_work}/logs",
    benchmarks=f"{settings.local_work}/benchmarks",


wildcard_constraints:
    slice=r"\d+of\d+",
