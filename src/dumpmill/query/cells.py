"""Text from the data as a cell that stays text, in a spreadsheet and on a terminal."""

import re
from collections.abc import Iterable, Sequence

from dumpmill.tsv import as_text

NEEDS_CARE = r'^[\x00-/:-@]|[\t\n\r",]'
"""Finds every cell that `delimited_cell` may change."""

# What moves the cursor, starts an escape sequence, or turns the rest of the line around.
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_IN_TEXT, _IN_LINE = re.compile(f"[{_CONTROLS}]"), re.compile(f"[{_CONTROLS}\t\n]")


def delimited_cell(value: str, separator: str) -> str:
    text = value if value >= "A" else str(as_text(value))
    needs_quotes = separator in text or '"' in text or "\n" in text or "\r" in text
    return '"' + text.replace('"', '""') + '"' if needs_quotes else text


def delimited_lines(rows: Iterable[Sequence[str]], separator: str) -> bytes:
    """A row of one empty cell is quoted, since readers skip an empty line."""
    cells = ([delimited_cell(cell, separator) for cell in row] for row in rows)
    return "".join([(separator.join(row) or '""') + "\n" for row in cells]).encode()


def visible(text: str) -> str:
    """With escapes for the controls but tab and line feed. They mean the same within JSON and N-Triples."""
    return _IN_TEXT.sub(_escape, text)


def visible_line(text: str) -> str:
    return text if text.isprintable() else _IN_LINE.sub(_escape, text)


def _escape(control: re.Match[str]) -> str:
    return {"\n": r"\n", "\t": r"\t", "\r": r"\r"}.get(control[0]) or f"\\u{ord(control[0]):04X}"
