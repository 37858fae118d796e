"""An answer as aligned text. The first rows set the widths, so that it can be shown as it comes."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain

from rich.cells import cell_len

from dumpmill.terminal import visible_line

Rows = Sequence[Sequence[str]]

_WIDEST = 80  # a longer cell is shown whole, and pushes the rest of its row aside
_NUMBER = re.compile(r"(?:[-+]?[\d.]+(?:[eE][-+]?\d+)?)?")


def table_lines(names: Sequence[str], batches: Iterable[Rows]) -> Iterator[bytes]:
    rest = ([[visible_line(cell) for cell in row] for row in batch] for batch in batches)
    header, first = [visible_line(name) for name in names], next(rest, [])
    columns = list(zip(header, *first, strict=True))
    widths = [min(_WIDEST, max(map(cell_len, column))) for column in columns]
    numeric = [bool(first) and all(map(_NUMBER.fullmatch, column[1:])) for column in columns]

    def line(row: Sequence[str]) -> str:
        cells = []
        for cell, width, right in zip(row, widths, numeric, strict=True):
            room = " " * (width - (len(cell) if cell.isascii() else cell_len(cell)))
            cells.append(room + cell if right else cell + room)
        return "  ".join(cells).rstrip(" ") + "\n"

    for batch in chain([[header, ["─" * width for width in widths], *first]], rest):
        yield "".join(map(line, batch)).encode()
