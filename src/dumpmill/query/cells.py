"""Text from the data as a cell that stays text in a spreadsheet."""

from collections.abc import Iterable, Sequence

from dumpmill.tsv import as_text

NEEDS_CARE = r'^[\x00-/:-@]|[\t\n\r",]'
"""Finds every cell that `delimited_cell` may change."""


def delimited_cell(value: str, separator: str) -> str:
    text = value if value >= "A" else str(as_text(value))
    needs_quotes = separator in text or '"' in text or "\n" in text or "\r" in text
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def delimited_lines(rows: Iterable[Sequence[str]], separator: str) -> bytes:
    """A row of one empty cell is quoted, since readers skip an empty line."""
    cells = ([delimited_cell(cell, separator) for cell in row] for row in rows)
    return "".join([(separator.join(row) or '""') + "\n" for row in cells]).encode()
