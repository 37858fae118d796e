"""Turns the job that Snakemake hands to a script into a `Step`, with its log and its way of failing.

Scripts import this first, since it sets the process up for the libraries that they load.
"""

import gc
import logging
import os
import sys
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

from dumpmill import storage
from dumpmill.engine import Settings, Step, journal, progress, provenance, runs
from dumpmill.engine.base import details
from dumpmill.engine.briefing import Briefing
from dumpmill.engine.outcomes import Failure, Note, NoteHandler, SecretlessFormatter, cause_of
from dumpmill.engine.tuning import tune_process
from dumpmill.errors import DumpmillError
from dumpmill.terminal import visible

log = logging.getLogger("dumpmill")

# Workers are the parallelism; a thread pool in each of them would only spin.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"
tune_process()


@contextmanager
def running(job: Any) -> Iterator[Step]:
    """The rule has the params `step` and `briefing`, one log, and a manifest as its first output if it writes one."""
    plan, briefing = job.params.step, job.params.briefing
    runs.join_run(briefing)
    log_path = Path(job.log[0])
    note = Note(briefing.shared_folder, job.log[0])
    _open_log(log_path, plan.title, briefing.log_level, note)
    progress.watchers.append(note.advance)
    try:
        note.begin(plan.title)
        # An earlier try may still be at work on a node that Slurm has given up.
        storage.lock(log_path.with_suffix(".lock"))
        provenance.forget(briefing, job.output[0])
        gc.freeze()
        piece = job.wildcards.get("slice", "1of1")
        step = Step(plan, _settings(job, briefing), Path(job.output[0]), int(piece.partition("of")[0]) - 1)
        name = os.path.relpath(log_path, briefing.local_work)
        with journal.recording(Path(briefing.results), name, plan.title, piece, step.settings), closing(step.engine):
            yield step
        provenance.remember(briefing, job.output, job.params.get("fingerprint"))
    except Exception as error:
        cause = visible(cause_of(error))
        note.fail(Failure(plan.title, cause), error)
        if not isinstance(error, DumpmillError):
            details.error("the job ended with this exception", exc_info=True)
        log.error("%s", cause)
        sys.exit(1)
    note.succeed()
    gc.freeze()  # or leaving would search all that the job imported for cycles


def paths(files: Any) -> list[Path]:
    return [Path(file) for file in files]


def _settings(job: Any, briefing: Briefing) -> Settings:
    return replace(
        briefing.settings,
        threads=job.threads,
        memory_mb=job.resources.mem_mb,
        engine=job.resources.get("engine") or briefing.settings.engine,
        shared_folder=storage.absolute(briefing.shared_folder),
    )


def _open_log(path: Path, title: str, level: str, note: Note) -> None:
    """Our own lines go to the console and the log; whatever else writes to standard error, only to the log."""
    console = logging.StreamHandler(os.fdopen(os.dup(2), "w", errors="backslashreplace"))
    console.setFormatter(SecretlessFormatter(f"{title}: %(message)s"))
    noting = NoteHandler(note)
    for handler in (console, noting):
        handler.addFilter(lambda record: record.name != details.name)
    os.dup2(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o666), 2)
    file = logging.StreamHandler(sys.stderr)
    file.setFormatter(SecretlessFormatter("%(asctime)s %(levelname)s %(message)s"))
    log.handlers = [console, file, noting]
    for handler in log.handlers:
        handler.addFilter(_show_controls)
    log.setLevel(level.upper())
    log.propagate = False
    logging.raiseExceptions = False  # a log that a full disk cuts short is no reason for a traceback


def _show_controls(record: logging.LogRecord) -> bool:
    """A message may quote the data."""
    record.msg, record.args = visible(record.getMessage()), ()
    return True
