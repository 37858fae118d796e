"""What every subject's summary is made with."""

import csv
from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box, filesize
from rich.table import Column, Table

from dumpmill.errors import DumpmillError


def table(title: str, header: Sequence[str], rows: Iterable[Sequence[str | int]]) -> Table:
    """A column of names, then columns of figures."""
    names, *figures = header
    columns = [Column(names, overflow="fold"), *(Column(name, justify="right", overflow="fold") for name in figures)]
    result = Table(
        *columns, title=title, title_justify="left", min_width=len(title), box=box.SIMPLE_HEAD, show_edge=False
    )
    for row in rows:
        result.add_row(*(f"{cell:,}" if isinstance(cell, int) else cell for cell in row))
    return result


def read_counts(path: Path, name: str, count: str) -> dict[str, int]:
    """One column of a TSV file by another."""
    try:
        return {row[name]: int(row[count]) for row in read_rows(path)}
    except (KeyError, TypeError, ValueError):
        raise DumpmillError(f"{path} should have the columns {name} and {count}, with a number in each row.") from None


def count_errors(folder: Path) -> int:
    return len(read_rows(folder / "errors.tsv"))


def size_of(folder: Path) -> str:
    return filesize.decimal(sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()))


def read_rows(path: Path) -> list[dict[str, str]]:
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
