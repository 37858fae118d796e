"""What each job cost, kept with the results for the report and the benchmarks.

The latest attempt at each job leaves one JSON file in `results/.dumpmill/journal/`, unless it is killed:

    {"step": "split", "subject": "en", "slice": "1of1", "threads": 2, "engine": "local", "failed": false,
     "usage": USAGE,
     "passes": [{"verb": "map", "usage": USAGE, "shards": [USAGE, ...]}, {"verb": "sql", "usage": USAGE, "shards": []}]}

Each USAGE is a list of the fields of `Usage`, in their order. `read_journal` gives the same as `Job` and `Pass`.
"""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal, NamedTuple

from dumpmill import fingerprint, storage
from dumpmill.engine.base import Settings
from dumpmill.engine.usage import Meter, Usage

Verb = Literal["map", "sql", "files"]


class Pass(NamedTuple):
    """One `Step.run`, `Step.sql` or `on_own_cores`. They follow each other, and the rest of a job's time is serial."""

    verb: Verb
    usage: Usage
    """As the job's process saw it: with its local workers and DuckDB, and without Spark's executors."""
    shards: list[Usage]
    """In the order in which they were handed out. Those that an earlier attempt finished are left out."""


class Job(NamedTuple):
    step: str
    subject: str
    """A language, a collection, `wikidata`, or nothing."""
    slice: str
    threads: int
    engine: str
    failed: bool
    usage: Usage
    """Of the job's whole process, from its start, with its local workers."""
    passes: list[Pass]


_recordings: list[list[Pass]] = []


def journal_folder(results: Path) -> Path:
    return results / ".dumpmill" / "journal"


def read_journal(results: Path) -> list[Job]:
    """The jobs that made a folder of results, by their start."""
    jobs = []
    for path in journal_folder(results).glob("*.json"):
        with suppress(ValueError):  # a crash of the machine can leave an empty file
            job = json.loads(path.read_bytes())
            passes = [
                Pass(each["verb"], Usage(*each["usage"]), list(map(Usage._make, each["shards"])))
                for each in job["passes"]
            ]
            jobs.append(Job(**job | {"usage": Usage(*job["usage"]), "passes": passes}))
    return sorted(jobs, key=lambda job: job.usage.started)


@contextmanager
def recording(results: Path, name: str, title: str, slice_name: str, settings: Settings) -> Iterator[None]:
    """Enter this process in the journal as the job `name`, which has to be unique. `title` is its step and subject."""
    path = journal_folder(results) / f"{fingerprint.key(name)}.json"
    path.unlink(missing_ok=True)
    meter, failed = Meter(whole_process=True), True
    _recordings.append([])
    try:
        yield
        failed = False
    finally:
        step, _, subject = title.partition(" ")
        job = Job(step, subject, slice_name, settings.threads, settings.engine, failed, meter.read(), _recordings.pop())
        with suppress(OSError):  # which must neither undo the work nor hide why it failed
            storage.publish_json(path, job._asdict() | {"passes": [each._asdict() for each in job.passes]})


@contextmanager
def timed_pass(verb: Verb) -> Iterator[list[Usage]]:
    """Add a pass to the job that is being recorded, if any, with the shards that the caller puts in the list."""
    meter = Meter()
    shards: list[Usage] = []
    try:
        yield shards
    finally:
        if _recordings:
            _recordings[-1].append(Pass(verb, meter.read(), shards))
