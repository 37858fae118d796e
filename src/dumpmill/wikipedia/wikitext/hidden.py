"""Comments, and the tags whose content is not wikitext."""

import html
import re
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from html.entities import html5

MARK = "\x7f"
"""Stands where a tag was. As in MediaWiki, it keeps the text on its two sides from joining into markup."""

DROPPED = frozenset({
    "categorytree", "ce", "chem", "charinsert", "graph", "hiero", "inputbox", "mapframe", "maplink", "math", "ref",
    "references", "score", "templatedata", "templatestyles", "timeline",
})  # fmt: skip
VERBATIM = frozenset({"code", "nowiki", "pre", "source", "syntaxhighlight"})

_AS_ENTITIES = str.maketrans({letter: f"&#{ord(letter)};" for letter in "[]{}|<>='*:/_\n"})
_ENTITY = re.compile(r"&(?:#[0-9]{1,7}|#[xX][0-9A-Fa-f]{1,6}|[A-Za-z][A-Za-z0-9]{1,31});")


@dataclass(frozen=True)
class VisibleText:
    text: str
    edits: list[tuple[int, int]]
    """For each replacement, where it ends in this text and where it ended in the source."""

    def source_offset(self, offset: int) -> int:
        index = bisect_right(self.edits, offset, key=lambda edit: edit[0])
        here, there = self.edits[index - 1] if index else (0, 0)
        return there + offset - here


class Hider:
    """Removes comments and `dropped` tags, and turns the markup inside `verbatim` tags into entities."""

    def __init__(self, dropped: Iterable[str] = DROPPED, verbatim: Iterable[str] = VERBATIM) -> None:
        self._verbatim = frozenset(verbatim)
        names = sorted(self._verbatim.union(dropped))
        self._opener = re.compile(rf"<(?:!--|(?ai:({'|'.join(names)}))(?:\s[^<>]*+|/)?>)")
        self._closers = {name: re.compile(rf"</(?ai:{name})\s*+>") for name in names}

    def __call__(self, source: str) -> VisibleText:
        pieces: list[str] = []
        edits: list[tuple[int, int]] = []
        closers = self._closers
        copied = position = length = 0
        while opener := self._opener.search(source, position):
            start, position = opener.span()
            if opener[1] is None:
                end = source.find("-->", position)
                position = len(source) if end < 0 else end + 3
                replacement = ""
            elif source[position - 2] == "/":
                replacement = MARK
            else:
                name = opener[1].lower()
                closer = closers[name].search(source, position) if name in closers else None
                if closer is None:
                    # An unclosed tag is plain text, and no later one of its name can be closed either.
                    if name in closers:
                        closers = {other: pattern for other, pattern in closers.items() if other != name}
                    continue
                replacement = MARK
                if name in self._verbatim:
                    replacement += source[position : closer.start()].translate(_AS_ENTITIES)
                position = closer.end()
            pieces += source[copied:start], replacement
            length += start - copied + len(replacement)
            edits.append((length, position))
            copied = position
        pieces.append(source[copied:])
        return VisibleText("".join(pieces), edits)


def decode_entities(text: str) -> str:
    """Unlike a browser, MediaWiki demands the semicolon, so `?a=1&copy=2` stays as it is."""
    return _ENTITY.sub(_decode_entity, text) if "&" in text else text


def _decode_entity(match: re.Match[str]) -> str:
    entity = match[0]
    return html.unescape(entity) if entity[1] == "#" else html5.get(entity[1:], entity)


hide = Hider()
