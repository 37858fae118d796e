"""What every subject's summary is made with."""

from collections.abc import Iterable, Sequence

from rich import box
from rich.table import Column, Table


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
