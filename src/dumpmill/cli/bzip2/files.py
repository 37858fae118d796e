"""bzip2's ways with files: which it accepts, what it calls the results, and how they replace their inputs."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from dumpmill.errors import DumpmillError

_SUFFIXES = {".bz2": "", ".bz": "", ".tbz2": ".tar", ".tbz": ".tar"}


def compressed_suffix(name: str) -> str | None:
    return next((suffix for suffix in _SUFFIXES if name.endswith(suffix)), None)


def original_name(name: str) -> str | None:
    suffix = compressed_suffix(name)
    return name.removesuffix(suffix) + _SUFFIXES[suffix] if suffix and Path(name).name != suffix else None


def check_replaceable(name: str, target: str) -> None:
    """What only `--force` overrides."""
    status = os.lstat(name)
    if stat.S_ISDIR(status.st_mode):
        raise DumpmillError(f"{name}: it is a directory.")
    if not stat.S_ISREG(status.st_mode):
        raise DumpmillError(f"{name}: it is not a normal file; -f accepts it.")
    if os.path.lexists(target):
        raise DumpmillError(f"{target}: the output file already exists; -f overwrites it.")
    if status.st_nlink > 1:
        raise DumpmillError(f"{name}: it has other links; -f accepts it.")


@contextmanager
def successor(source: IO[bytes], target: Path) -> Iterator[IO[bytes]]:
    """A file that gets the source's owner, mode and times, and its name only once it is whole and on disk."""
    status = os.fstat(source.fileno())
    draft = target.with_name(f".dumpmill-{os.urandom(8).hex()}.draft")
    try:
        descriptor = os.open(draft, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
    except OSError as error:
        raise DumpmillError(f"{target}: cannot create the output file: {error.strerror}.") from None
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
            file.flush()
            with suppress(OSError):  # only root may give a file away
                os.fchown(descriptor, status.st_uid, status.st_gid)
            os.fchmod(descriptor, stat.S_IMODE(status.st_mode))
            os.utime(descriptor, ns=(status.st_atime_ns, status.st_mtime_ns))
            os.fsync(descriptor)
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)
