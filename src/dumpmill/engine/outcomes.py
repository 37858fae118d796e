"""How far jobs are and why they did not finish, kept where the run that started them can read it."""

import errno
import json
import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NamedTuple

from dumpmill import fingerprint
from dumpmill.errors import DumpmillError, Setback, Skippable
from dumpmill.web.addresses import without_secrets

UNHEARD = "It was refused or stopped before it could say why; a full disk does that too."
_STOPPED = "It was stopped from outside: cancelled, out of time or memory, or its node failed."
# Room is taken when the job starts, so that there is some to say that the disk is full.
_NOTE_BYTES = 4096
_MOST_WARNINGS = 3
_NO_ROOM = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT)))


class Failure(NamedTuple):
    title: str
    cause: str


class Outcome(NamedTuple):
    title: str
    state: Literal["running", "failed", "done"]
    detail: str = ""
    """How far a running job is, or why it failed."""
    share: float = 0
    warnings: Sequence[str] = ()
    final: bool = False
    """Whether another try would fail alike."""
    skippable: bool = False
    """Whether `on_error: skip` would get past its failure."""


class Note:
    """What a job last said of itself. One that is killed leaves a note that says `running`."""

    def __init__(self, folder: str, log: str) -> None:
        self._path = Path(folder, "notes", fingerprint.key(log))
        self._said = Outcome("", "running")

    def begin(self, title: str) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch()
        self._say(title=title)

    def advance(self, share: float, line: str) -> None:
        if self._said.state == "running":
            self._say(share=share, detail=line)

    def warn(self, sentence: str) -> None:
        if len(self._said.warnings) < _MOST_WARNINGS:
            self._say(warnings=[*self._said.warnings, without_secrets(sentence)])

    def fail(self, failure: Failure, error: Exception | None = None) -> None:
        final, skippable = (
            isinstance(error, DumpmillError) and not isinstance(error, Setback),
            isinstance(error, Skippable),
        )
        self._say(title=failure.title, state="failed", detail=failure.cause, final=final, skippable=skippable)

    def succeed(self) -> None:
        self._say(state="done", share=1, detail="")

    def forget(self) -> None:
        self._path.unlink(missing_ok=True)

    def outcome(self) -> Outcome | None:
        try:
            return Outcome(*json.loads(self._path.read_bytes().partition(b"\n")[0]))
        except (FileNotFoundError, ValueError):  # the latter while the job writes
            return None

    def read(self) -> Failure | None:
        """Why a job that has ended did not finish."""
        if (outcome := self.outcome()) is None or outcome.state == "done":
            return None
        return Failure(outcome.title, outcome.detail if outcome.state == "failed" else _STOPPED)

    def _say(self, **news: Any) -> None:
        self._said = self._said._replace(**news)
        with suppress(OSError), self._path.open("r+b") as file:
            file.write(f"{json.dumps(self._said)}\n".encode().ljust(_NOTE_BYTES))


def cause_of(error: Exception) -> str:
    """One sentence for whatever ended a job."""
    if isinstance(error, DumpmillError):
        cause = str(error)
    elif any(words in str(error) for words in _NO_ROOM):  # Arrow and DuckDB pass on only the words
        cause = "The disk is full; free some space under work and results, or move them. Finished shards are kept."
    elif isinstance(error, MemoryError) or type(error).__name__ == "OutOfMemoryException":  # the latter is DuckDB's
        cause = "It ran out of memory; lower shard_mb or give it more. Finished shards are kept."
    elif isinstance(error, OSError):
        cause = f"{error.filename}: {error.strerror}." if error.filename and error.strerror else f"{error}"
    elif type(error).__module__.partition(".")[0] in ("botocore", "aiohttp", "gcsfs", "google"):
        cause = f"The object store failed: {str(error).rstrip('.')}."
    else:
        cause = f"failed unexpectedly with {type(error).__name__}; the details are in its log."
    return without_secrets(cause)


class SecretlessFormatter(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return without_secrets(super().format(record))


class NoteHandler(logging.Handler):
    """Puts a job's warnings in its note."""

    def __init__(self, note: Note) -> None:
        super().__init__()
        self._note = note

    def emit(self, record: logging.LogRecord) -> None:
        if record.levelno == logging.WARNING:
            self._note.warn(record.getMessage())
