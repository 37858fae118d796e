"""The configuration that applies in the current folder."""

import shlex
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dumpmill.errors import DumpmillError

if TYPE_CHECKING:
    from dumpmill.config import Config

CONFIG_FILES = (Path("config/config.yaml"), Path("config.yaml"))
LAST_RUN = Path(".dumpmill/last-run.yaml")
"""The configuration of the latest run, whatever part of it came from the command line."""


def current_config(configfile: Path | None = None) -> "Config":
    """That of the given file; else that of the latest run here, unless the folder's file was edited since."""
    from dumpmill.config import validate  # slow to import, and --help has no use for it

    return validate(read_config(configfile or current_file()))


def demanding(given: Mapping[str, Any]) -> "Config":
    """A valid configuration that asks for some result."""
    from dumpmill.config import SUBJECTS, validate

    config = validate(given)
    if not any(getattr(config, subject) for subject in SUBJECTS):
        raise DumpmillError(f"The configuration asks for nothing; give it one of the sections {', '.join(SUBJECTS)}.")
    return config


def current_file() -> Path:
    found = [path for path in (folder_file(), LAST_RUN) if path and path.is_file()]
    if not found:
        raise DumpmillError(
            "This folder has no config.yaml and has seen no run; "
            "start one with dumpmill run, or name a file with --configfile."
        )
    return max(found, key=lambda path: path.stat().st_mtime_ns)


def folder_file() -> Path | None:
    return next((path for path in CONFIG_FILES if path.is_file()), None)


def run_command(file: Path, *targets: str) -> str:
    """What to type to run that file. Where the folder's own says the same, an edit to that should count."""
    named = ["--configfile", str(file)]
    with suppress(DumpmillError):  # the folder's may be incomplete
        if current_config(folder_file() or LAST_RUN) == current_config(file):
            named = []
    return shlex.join(["dumpmill", "run", *named, *(["--", *targets] if targets else [])])


def read_config(path: Path) -> dict[str, Any]:
    from dumpmill.config.reading import read_file

    return read_file(path)
