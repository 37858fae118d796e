"""Keys that change when a step's inputs, settings or code do, none of which Snakemake can see by itself."""

import hashlib
import os
import re
import stat
import time
from contextlib import suppress
from functools import cache, lru_cache
from pathlib import Path

from dumpmill import storage

_SOURCES = Path(__file__).parent.parent
# How work is configured, scheduled and stored has no bearing on what it yields.
_NEUTRAL = tuple(f"dumpmill.{name}" for name in ("config", "engine", "errors", "fingerprint", "folders", "storage"))
_IMPORT = re.compile(r"^ *(?:from|import) (dumpmill[\w.]*)(?: import (\([^)]*|.*))?", re.MULTILINE)

_HASHED_WHOLE_BYTES = 16_000_000
_SAMPLES, _SAMPLE_BYTES = 5, 1 << 16
_NANOSECONDS = 10**9
# Some file systems give two changes that are closer than this the same time.
_SECONDS_TO_SETTLE = 2

Stamp = tuple[str] | tuple[str, int, object]


def key(*ingredients: object) -> str:
    """A short name for plain values whose `repr` is stable."""
    return hashlib.sha256(repr(ingredients).encode()).hexdigest()[:16]


def of_input(location: str, whole_bytes: int = _HASHED_WHOLE_BYTES) -> Stamp:
    """A file's name, size and version; one over `whole_bytes` is sampled. A missing file is for its job to report."""
    if storage.is_http(location):
        return (location,)  # a dry run must need no network
    try:
        if storage.is_url(location):
            system, path = storage.filesystem(location)
            return location, system.size(path), system.ukey(path)
        status = (file := Path(location).expanduser()).stat()
    except OSError:
        return (location,)
    return location, status.st_size, _version(file, status, status.st_size <= whole_bytes)


def _version(path: Path, status: os.stat_result, whole: bool) -> tuple[int, str]:
    """The time, in the whole seconds that every copy keeps, and a digest for a replacement that kept it too.

    The inode and its time of change only say when to read again: a copy, a link or a chmod alters them.
    """
    digest, read = "", _digest if time.time() - status.st_ctime > _SECONDS_TO_SETTLE else _digest.__wrapped__
    if stat.S_ISREG(status.st_mode):  # to read a pipe would be to use it up
        with suppress(OSError):
            digest = read(path, status.st_size, whole, status.st_ino, status.st_ctime_ns)
    return status.st_mtime_ns // _NANOSECONDS, digest


@lru_cache(maxsize=4096)
def _digest(path: Path, size: int, whole: bool, _inode: int, _changed: int) -> str:
    """Of a small file's bytes, or of a large one's start, end and a few blocks between."""
    with path.open("rb", buffering=0) as file:
        if whole:
            return hashlib.file_digest(file, "sha256").hexdigest()[:16]
        starts = ((size - _SAMPLE_BYTES) * index // (_SAMPLES - 1) for index in range(_SAMPLES))
        samples = b"".join(os.pread(file.fileno(), _SAMPLE_BYTES, start) for start in starts)
    return hashlib.sha256(samples).hexdigest()[:16]


@cache
def of_content(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@cache
def of_code(*modules: str, without: tuple[str, ...] = ()) -> str:
    """The source of some modules of this package, and of all that they import from it but `without`."""
    found: dict[str, Path] = {}
    waiting = list(modules)
    while waiting:
        name = waiting.pop()
        if name not in found and not name.startswith(_NEUTRAL + without) and (path := _source(name)):
            found[name] = path
            waiting.extend(_imports(path))
    return key(*(of_content(found[name]) for name in sorted(found)))


@cache
def _source(module: str) -> Path | None:
    stem = _SOURCES.joinpath(*module.split("."))
    return next((path for path in (stem.with_suffix(".py"), stem / "__init__.py") if path.is_file()), None)


@cache
def _imports(path: Path) -> tuple[str, ...]:
    """With each imported name, which may be a module too. Parsing the sources would hold up the start of every run."""
    names: list[str] = []
    for module, imported in _IMPORT.findall(path.read_text("utf-8")):
        names += module, *(f"{module}.{name}" for name in re.findall(r"\w+", imported))
    return tuple(name for name in names if name.startswith("dumpmill."))
