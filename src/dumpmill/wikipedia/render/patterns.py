"""The little language in which templates are described: `$1`, `${text|1}`, `${date 1 2 3}` and `{optional}`."""

import re
from collections.abc import Callable, Sequence

from dumpmill.errors import DumpmillError
from dumpmill.wikipedia.render.call import Call
from dumpmill.wikipedia.render.functions import FUNCTIONS

Rule = Callable[[Call], str | None]
"""Gives None where an argument that it needs is blank or makes no sense."""

_PIECE = re.compile(
    r"\$(?P<short>[0-9*])|\$\{(?P<field>[^{}]+)\}|\{(?P<optional>(?:\$\{[^{}]+\}|[^{}])+)\}|.[^${]*", re.S
)
_WORD = re.compile(r"(?:'[^']*'|[^\s'])+")


def compile_rule(patterns: str | Sequence[str]) -> Rule:
    """The first of the patterns that fits."""
    choices = [_pattern(pattern) for pattern in ([patterns] if isinstance(patterns, str) else patterns)]

    def first(call: Call) -> str | None:
        for choice in choices:
            if (text := choice(call)) is not None:
                return text
        return None

    return choices[0] if len(choices) == 1 else first


def _pattern(pattern: str) -> Rule:
    pieces = [_piece(match) for match in _PIECE.finditer(pattern)]

    def fill(call: Call) -> str | None:
        text = ""
        for piece in pieces:
            value = piece if isinstance(piece, str) else piece(call)
            if value is None:
                return None
            text += value
        return text

    return fill


def _piece(match: re.Match[str]) -> Rule | str:
    if match["optional"]:
        inner = _pattern(match["optional"])
        return lambda call: inner(call) or ""
    if not (field := match["short"] or match["field"]):
        return match[0]
    name, *words = _WORD.findall(field)
    if not words and not name.endswith("()"):
        return _argument(name)
    function = FUNCTIONS.get(name.removesuffix("()"))
    if function is None:
        raise DumpmillError(f"In an inline.toml, the pattern {match.string!r} calls {name}, which is no function.")
    arguments = [_argument(word) for word in words]
    return lambda call: function(call, *[argument(call) or "" for argument in arguments])


def _argument(word: str) -> Rule:
    """`a|b` is the first of those arguments that is not blank, `_` in a name may be a space, and `'a'` is text."""
    if word.startswith("'"):
        return lambda _: word[1:-1]
    names = list(dict.fromkeys(form for name in word.split("|") for form in (name, name.replace("_", " "))))

    def value(call: Call) -> str | None:
        for name in names:
            if name in call.written and (text := call[name]):
                return text
        return None

    return value
