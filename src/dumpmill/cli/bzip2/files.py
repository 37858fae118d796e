"""bzip2's ways with files: which it accepts, what it calls the results, and how they replace their inputs."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO

from dumpmill.errors import DumpmillError

_SUFFIXES = {".bz2": "", ".bz": "", ".tbz2": ".tar", ".tbz": ".tar"}
_NAME_LETTERS = 50  # of up to 4 bytes each, in a draft's name of up to 255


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
    _check_free(target)
    if status.st_nlink > 1:
        raise DumpmillError(f"{name}: it has other links; -f accepts it.")


@contextmanager
def naming(name: str) -> Iterator[None]:
    """Say which file a failed read or write was of."""
    try:
        yield
    except OSError as error:
        if error.errno and not error.filename:
            error.filename = name
        raise


def remove_input(name: str, read: os.stat_result) -> None:
    """Remove it only if it is still the file that was read."""
    if stat.S_ISREG(read.st_mode) and _version(Path(name).stat()) != _version(read):
        raise DumpmillError(f"{name}: it changed while it was read, so it is kept, and the result may lack the change.")
    Path(name).unlink()


@contextmanager
def successor(status: os.stat_result, target: Path, overwrite: bool) -> Iterator[IO[bytes]]:
    """A file that gets the input's owner, mode and times, and its name only once it is whole and on disk."""
    draft = target.with_name(f".{target.name[:_NAME_LETTERS]}.{os.urandom(4).hex()}.draft")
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
        if overwrite:
            draft.replace(target)
        else:
            _name_if_free(draft, target)
    finally:
        draft.unlink(missing_ok=True)
    folder = os.open(target.parent, os.O_RDONLY)
    try:
        os.fsync(folder)
    finally:
        os.close(folder)


def _name_if_free(draft: Path, target: Path) -> None:
    try:
        target.hardlink_to(draft)  # unlike a rename, never replaces
    except OSError:  # the name is taken, or the file system has no links
        _check_free(str(target))
        draft.rename(target)


def _check_free(target: str) -> None:
    if os.path.lexists(target):
        raise DumpmillError(f"{target}: the output file already exists; -f overwrites it.")


def _version(status: os.stat_result) -> tuple[int, ...]:
    return status.st_dev, status.st_ino, status.st_size, status.st_mtime_ns
