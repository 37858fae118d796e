"""Why jobs did not finish, kept where the run that started them can read it."""

import errno
import logging
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dumpmill import fingerprint, storage
from dumpmill.errors import DumpmillError
from dumpmill.web.addresses import without_secrets

_STOPPED = "It was stopped from outside: cancelled, out of time or memory, or its node failed."
# Room is taken when the job starts, so that there is some to say that the disk is full.
_NOTE_BYTES = 4096
_NO_ROOM = tuple(map(os.strerror, (errno.ENOSPC, errno.EDQUOT)))


class Failure(NamedTuple):
    title: str
    cause: str


class Note:
    """Exists from a job's start until it succeeds, so a job that is killed leaves one too."""

    def __init__(self, folder: str, log: str) -> None:
        self._path = Path(folder, "unfinished", fingerprint.key(log))

    def begin(self, title: str) -> None:
        self._path.parent.mkdir(parents=True, exist_ok=True)
        self._path.touch()
        self.fail(Failure(title, _STOPPED))

    def fail(self, failure: Failure) -> None:
        with suppress(OSError), self._path.open("r+b") as file:
            file.write("\n".join(failure).encode(errors="backslashreplace")[:_NOTE_BYTES].ljust(_NOTE_BYTES))

    def succeed(self) -> None:
        self._path.unlink(missing_ok=True)

    def read(self) -> Failure | None:
        with suppress(FileNotFoundError):
            title, _, cause = self._path.read_text(errors="replace").rstrip().partition("\n")
            return Failure(title, cause) if cause else None
        return None


def forget_notes(folder: str) -> None:
    storage.remove(f"{folder}/unfinished")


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
