"""What a fuzz target is, and where they are found."""

import pkgutil
from collections.abc import Callable, Sequence
from importlib import import_module
from pathlib import Path
from typing import NamedTuple


class Target(NamedTuple):
    check: Callable[[bytes], object]
    """Asserts what has to hold for any input."""
    seeds: Callable[[], Sequence[bytes]]
    words: Sequence[bytes] = ()
    """Tokens of the format, which random bytes would seldom hit."""
    rounds: int = 300
    """How many seeded mutations the tests try."""


def all_targets():
    modules = pkgutil.iter_modules([str(Path(__file__).with_name("targets"))])
    found = [import_module(f"fuzz.targets.{module.name}").TARGETS for module in modules]
    return {name: target for targets in found for name, target in targets.items()}
