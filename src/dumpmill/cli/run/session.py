"""One run of the workflow, from its first line to its closing table."""

import re
import signal
import sys
import threading
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from functools import partial
from tempfile import TemporaryFile
from typing import IO, Any

import psutil

from dumpmill.cli.calling import Call, as_file, diverted, planned_jobs
from dumpmill.cli.jobs import read_agenda
from dumpmill.cli.run.display import showing
from dumpmill.cli.run.record import add_earlier, record_run
from dumpmill.cli.standing import Board
from dumpmill.cli.summary.overview import print_details, print_overview
from dumpmill.errors import DumpmillError
from dumpmill.project import demanding

_NOTHING_DUE = "Nothing to be done"
_PLANNING = "Building DAG of jobs...\n"
# Any other argument may set a key, name a target or force a job.
_OWN_OPTION = re.compile(r"--cores=")
_LAST_LINES = 20
_SECONDS_TO_END = 2


def run_workflow(given: Mapping[str, Any], arguments: Sequence[str], adds: bool) -> int:
    """Returns the exit status. A run that `adds` to this folder's results leaves the earlier ones on record."""
    given, earlier = _with_earlier(given) if adds and all(map(_OWN_OPTION.match, arguments)) else (given, set())
    with as_file(given) as file, TemporaryFile() as log:
        with _heard(log):
            call = Call(file, arguments)
        config = demanding(call.config)
        if call.is_dry:
            return _ended(*call.execute())
        record = partial(record_run, config, adds)
        with diverted(log) as stderr, showing(config, stderr, record), _interruptible() as interrupted:
            succeeded, last_words = call.execute()
        said = _text_of(log)
    if jobs := read_agenda(config, own=True):
        standings = Board(config, jobs, of_run=True).standings(live=False)
    elif succeeded and _NOTHING_DUE in said:
        record()
        print("Nothing had to be done.", file=sys.stderr)
        standings = Board(config, planned_jobs(call.config), of_run=False).standings(live=False)
    else:  # no run began: something was refused, or Snakemake was asked for something else
        print("" if last_words else said.rpartition(_PLANNING)[2], end="", file=sys.stderr)
        return _ended(succeeded, last_words)
    print_details(config, [standing for standing in standings if standing.name not in earlier])
    print_overview(config, standings, causes=not last_words)
    if not (succeeded or last_words):
        print(*said.splitlines()[-_LAST_LINES:], sep="\n", file=sys.stderr)
    status = _ended(succeeded, "\n".join([*call.warnings, last_words]).rstrip())
    return 128 + signal.SIGINT if interrupted.is_set() else status


def preview(given: Mapping[str, Any], targets: Sequence[str]) -> None:
    config, jobs = demanding(given), planned_jobs(given, targets)
    print_overview(config, Board(config, jobs, of_run=False).standings(live=False), causes=True)
    due = Counter(job.step for job in jobs if job.due)
    steps = ", ".join(step if count == 1 else f"{step} ({count})" for step, count in due.items())
    print(f"A run would do: {steps}" if due else "A run would have nothing to do.")


def _with_earlier(given: Mapping[str, Any]) -> tuple[Mapping[str, Any], set[str]]:
    """So that the report covers earlier runs' units too, but only if that redoes none of them."""
    with suppress(DumpmillError):  # a mistake of this run's own is for it to report
        config = demanding(given)
        earlier = add_earlier(both := config.model_dump(mode="json", exclude_defaults=True), config)
        if earlier and not any(job.due and job.unit in earlier for job in planned_jobs(both)):
            return both, earlier
    return given, set()


def _ended(succeeded: bool, last_words: str) -> int:
    sys.stdout.flush()
    if last_words:
        print(last_words, file=sys.stderr)
    return 0 if succeeded else 1


def _text_of(log: IO[bytes]) -> str:
    log.seek(0)
    return log.read().decode(errors="replace")


@contextmanager
def _heard(log: IO[bytes]) -> Iterator[None]:
    """Of what Snakemake says while it reads its arguments, only a complaint matters, and not the pages of usage."""
    try:
        with diverted(log):
            yield
    except SystemExit as end:
        if not end.code:
            raise
        complaint = re.split(r"(?i)\berror: ", _text_of(log))[-1]
        raise DumpmillError(f"Snakemake says: {complaint.strip()}") from None
    log.seek(0)
    log.truncate()


@contextmanager
def _interruptible() -> Iterator[threading.Event]:
    """Snakemake waits for its jobs, and only a terminal sends Ctrl-C to them too. A second one changes nothing."""
    interrupted = threading.Event()

    def interrupt(*_: object) -> None:
        if not interrupted.is_set():
            interrupted.set()
            timer = threading.Timer(_SECONDS_TO_END, _end, [psutil.Process().children(recursive=True)])
            timer.daemon = True
            timer.start()
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGINT, interrupt)
    try:
        yield interrupted
    finally:
        signal.signal(signal.SIGINT, before)


def _end(processes: list[psutil.Process]) -> None:
    for process in processes:
        with suppress(psutil.Error):
            process.terminate()
