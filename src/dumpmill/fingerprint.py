"""Keys that change when a step's inputs, settings or code do, none of which Snakemake can see by itself."""

import ast
import hashlib
from collections.abc import Iterator
from functools import cache
from pathlib import Path

from dumpmill import storage

_SOURCES = Path(__file__).parent.parent
# How work is configured, scheduled and stored has no bearing on what it yields.
_NEUTRAL = ("dumpmill.config", "dumpmill.engine", "dumpmill.errors", "dumpmill.fingerprint", "dumpmill.storage")

Stamp = tuple[str] | tuple[str, int, object]


def key(*ingredients: object) -> str:
    """A short name for plain values whose `repr` is stable."""
    return hashlib.sha256(repr(ingredients).encode()).hexdigest()[:16]


def of_input(location: str) -> Stamp:
    """A file's name, size and time. A missing file is for its own job to report."""
    if location.startswith(("http://", "https://")):
        return (location,)  # a dry run must need no network
    try:
        if storage.is_url(location):
            system, path = storage.filesystem(location)
            return location, system.size(path), system.ukey(path)
        status = Path(location).expanduser().stat()
    except OSError:
        return (location,)
    return location, status.st_size, status.st_mtime_ns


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
    return tuple(name for name in _imported(ast.parse(path.read_bytes())) if name.startswith("dumpmill."))


def _imported(node: ast.AST) -> Iterator[str]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, ast.ImportFrom):
            yield child.module or ""
            yield from (f"{child.module}.{alias.name}" for alias in child.names)
        elif isinstance(child, ast.Import):
            yield from (alias.name for alias in child.names)
        elif isinstance(child, ast.stmt):
            yield from _imported(child)
