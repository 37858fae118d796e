"""Failures that users can act on. Each is one sentence, shown without a traceback."""

import difflib
from collections.abc import Iterable, Sequence
from pathlib import Path

from dumpmill.tsv import write_tsv


class DumpmillError(Exception):
    """Something that the user has to put right."""


class Setback(DumpmillError):
    """A failure of the machine or the network, which another try may not meet."""


class BadInput(DumpmillError):
    """Damage at a known place in an input."""

    def __init__(self, file: str, offset: int, what: str, cause: str) -> None:
        super().__init__(file, offset, what, cause)

    @property
    def row(self) -> list[str | int]:
        return list(self.args)

    def __str__(self) -> str:
        file, offset, what, cause = self.args
        return f"{file}: cannot read {what} at byte {offset:,}: {cause}."


class Skippable(BadInput):
    """Damage that `on_error: skip` lists in errors.tsv instead of stopping."""


def did_you_mean(word: str, choices: Iterable[str]) -> str:
    return f"did you mean {difflib.get_close_matches(word, list(choices), n=1, cutoff=0)[0]}?"


def write_errors(path: Path, rows: Iterable[Sequence[object]]) -> None:
    write_tsv(path, ("file", "offset", "what", "cause"), rows)
