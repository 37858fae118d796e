"""Tika's test for plain text, which decides when no magic holds."""

_PRINTABLE = bytes([*range(0x20, 0x80), *b"\t\n\f\r\x1b"])
# Control, continuation, the first of two, three or four bytes, and never in UTF-8.
_CLASSES = b"c" * 0x80 + b"+" * 0x40 + b"2" * 0x20 + b"3" * 0x10 + b"4" * 8 + b"x" * 8


def is_text(data: bytes) -> bool:
    others = data.translate(_CLASSES, _PRINTABLE)
    if not others:
        return bool(data)
    printable, control = len(data) - len(others), others.count(b"c")
    if control * 50 < len(data) and printable * 10 > len(data) * 9:
        return True
    if b"x" in others:
        return False
    two, three, four = others.count(b"2"), others.count(b"3"), others.count(b"4")
    characters = printable + two + three + four
    missing = two + 2 * three + 3 * four - others.count(b"+")
    return 0 <= missing <= 3 and control * 50 < characters
