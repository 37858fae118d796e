"""What every subject's summary is made with."""

from collections.abc import Iterable, Sequence
from pathlib import Path

from rich import box, filesize
from rich.table import Column, Table

from dumpmill.report.statistics import read_rows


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


def count_errors(folder: Path) -> int:
    return sum(1 for _ in read_rows(folder / "errors.tsv"))


def size_of(folder: Path) -> str:
    return filesize.decimal(sum(path.stat().st_size for path in folder.rglob("*") if path.is_file()))
