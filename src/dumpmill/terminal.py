"""Text for people: counts, and the data's own text as a terminal shows it and does not obey it."""

import re

# What moves the cursor, starts an escape sequence, or turns the rest of the line around.
_CONTROLS = r"\x00-\x08\x0b-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069"
_IN_TEXT, _IN_LINE = re.compile(f"[{_CONTROLS}]"), re.compile(f"[{_CONTROLS}\t\n]")


def visible(text: str) -> str:
    """With escapes for the controls but tab and line feed. They mean the same within JSON and N-Triples."""
    return _IN_TEXT.sub(_escape, text)


def visible_line(text: str) -> str:
    return text if text.isprintable() else _IN_LINE.sub(_escape, text)


def counted(count: int, one: str, many: str = "") -> str:
    return f"{count:,} {one if count == 1 else many or f'{one}s'}"


def _escape(control: re.Match[str]) -> str:
    return {"\n": r"\n", "\t": r"\t", "\r": r"\r"}.get(control[0]) or f"\\u{ord(control[0]):04X}"
