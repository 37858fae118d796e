"""What the configuration asks of each file. Nothing here opens one."""

import os
from pathlib import Path
from typing import NamedTuple

from dumpmill import fingerprint, storage
from dumpmill.config import Config
from dumpmill.engine import StepPlan
from dumpmill.errors import DumpmillError

_CONTENT_PER_BYTE = 5  # a guess, since the file may be compressed
_UNKNOWN_BYTES = 1e11


class FilePlan(NamedTuple):
    source: str
    level: int
    expected_bytes: float
    step: StepPlan


def plan_files(config: Config) -> dict[str, FilePlan]:
    """By the result's name without `.bz2`."""
    section = config.recompress
    if section is None:
        return {}
    results = {os.path.realpath(f"{config.results}/recompress/{_stem(name)}.bz2") for name in section.files}
    if len(results) < len(section.files):
        raise DumpmillError("In the configuration, recompress.files has two names that differ only by .bz2.")
    plans = {}
    for name, source in section.files.items():
        if str(Path(source).expanduser().resolve()) in results:
            raise DumpmillError(f"In the configuration, recompress.files.{name} would be replaced by a result.")
        stamp = fingerprint.of_input(source)
        # No code is in the key, because bzip2 defines the bytes.
        step = StepPlan(f"recompress {name}", f"{config.work}/recompress/{name}", fingerprint.key(stamp, section.level))
        size = _CONTENT_PER_BYTE * stamp[1] if len(stamp) > 1 else _UNKNOWN_BYTES
        plans[_stem(name)] = FilePlan(storage.absolute(source), section.level, size, step)
    return plans


def _stem(name: str) -> str:
    return name.removesuffix(".bz2")
