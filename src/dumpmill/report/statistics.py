"""Reads the small tables that each subject leaves beside its results."""

import csv
from collections.abc import Iterator
from pathlib import Path

from dumpmill.errors import DumpmillError

STATISTICS = "statistics.tsv"
"""Written last, so a folder without one is not finished."""


def finished(subject: Path) -> list[Path]:
    """The folders of a subject's finished languages or collections."""
    return sorted(path.parent for path in subject.glob(f"*/{STATISTICS}"))


def read_rows(path: Path) -> Iterator[dict[str, str]]:
    with path.open(encoding="utf-8-sig", errors="replace", newline="") as file:
        yield from csv.DictReader(file, delimiter="\t")


def read_counts(path: Path, name: str, count: str) -> dict[str, int]:
    """One column of a TSV file by another."""
    try:
        return {row[name]: int(row[count]) for row in read_rows(path)}
    except (KeyError, TypeError, ValueError):
        raise DumpmillError(f"{path} should have the columns {name} and {count}, with a number in each row.") from None
