"""The notations of the registry's `value` and `mask` attributes."""

import math
import re
from typing import Literal

_NUMBERS: dict[str, tuple[int, Literal["little", "big"]]] = {
    "host16": (2, "little"),
    "little16": (2, "little"),
    "big16": (2, "big"),
    "host32": (4, "little"),
    "little32": (4, "little"),
    "big32": (4, "big"),
}
_ESCAPE = re.compile(r"\\(?:([\\rn])|x(..)|([0-9]{0,3}))", re.DOTALL)
_NAMED = {"\\": "\\", "r": "\r", "n": "\n"}

_MOST_REPEATS = 100_000  # which `regex` writes out in memory
_REPEAT = re.compile(rb"(\)?)\{(\d+)")
_RECURSION = re.compile(r"\(\?(?:[-+]?\d|[R&]|P[>&])")
_TOKEN = re.compile(
    rf"\\(?:x[0-9a-fA-F]{{2}}|u[0-9a-fA-F]{{4}}|[pP]\{{\w+\}}|.)|\(\?[a-z]+\)|{_RECURSION.pattern}|\{{[\d,]+\}}|.",
    re.DOTALL,
)


def decode_value(value: str, kind: str) -> bytes:
    is_hex = value.startswith("0x")
    if kind in _NUMBERS:
        size, order = _NUMBERS[kind]
        return (int(value, 16 if is_hex else 8) % (1 << 8 * size)).to_bytes(size, order)
    if kind == "byte":
        return value.removeprefix("0x").encode()
    if kind not in ("string", "stringignorecase", "regex", "unicodeLE", "unicodeBE"):
        raise ValueError(f"{kind} is no type of match")
    if is_hex:
        return bytes.fromhex(value[2 : len(value) // 2 * 2])
    text = _ESCAPE.sub(_unescape, value.lower() if kind == "stringignorecase" else value)
    if kind.startswith("unicode"):
        return text.encode(f"utf-16-{kind[-2:]}")
    return bytes(ord(letter) & 0xFF for letter in text)


def _unescape(escape: re.Match[str]) -> str:
    # A backslash before anything else is an octal number with no digits, which Tika reads as a zero byte.
    return _NAMED[escape[1]] if escape[1] else chr(int(escape[2], 16) if escape[2] else int(f"0{escape[3]}", 8))


def translate_regex(java: bytes) -> tuple[bytes, bytes]:
    """A Java expression over Latin-1 text as one over bytes, and the longest literal that each of its matches holds."""
    repeats = [(group, int(count)) for group, count in _REPEAT.findall(java)]
    nested = math.prod(count or 1 for group, count in repeats if group)
    if nested * max((count or 1 for group, count in repeats if not group), default=1) > _MOST_REPEATS:
        raise ValueError(f"its expression repeats a part more than {_MOST_REPEATS:,} times")
    pieces: list[str] = []
    literals = [""]
    classes = groups = 0
    flags, certain = "", True
    for token in _TOKEN.findall(java.decode(errors="replace")):
        letter = _letter(token)
        if letter and (letter > "\x7f" or token.startswith("\\u")):
            token = f"\\x{ord(letter):02x}" if letter <= "\xff" else "" if classes else "(?!)"
        if classes or token == "[":
            classes += (token == "[") - (token == "]")
            letter = None
        elif _RECURSION.fullmatch(token):
            raise ValueError("its expression calls itself, which Java's cannot")
        elif token.startswith("(?"):
            flags += token
        elif token in ("(", ")"):
            groups += 1 if token == "(" else -1
        elif token == "|":
            certain = certain and groups > 0
        elif token == "." and "s" not in flags:
            token = r"[^\n\r\x85]"
        elif token == "^" and "m" not in flags and all(piece.startswith("(?") for piece in pieces):
            token = ""  # Tika tries each offset as the start of the text
        elif token[:1] in ("*", "?", "{"):
            literals[-1] = literals[-1][:-1]
        pieces.append(token)
        if letter and letter <= "\xff" and not groups:
            literals[-1] += letter
        else:
            literals.append("")
    literal = max(literals, key=len) if certain and not {"i", "x"} & set(flags) else ""
    return "".join(pieces).encode("latin-1"), literal.encode("latin-1")


def _letter(token: str) -> str | None:
    """The one character that a token stands for."""
    if len(token) == 1:
        return None if token in "\\^$.|?*+()[]{}" else token
    if token[:2] in ("\\x", "\\u") and len(token) > 2:
        return chr(int(token[2:], 16))
    return token[1] if token[0] == "\\" and not token[1].isalnum() else None
