"""Template calls, as a tree over the text."""

import re
from collections.abc import Iterator

from dumpmill.wikipedia.wikitext.links import LABEL

MAX_DEPTH = 40
"""MediaWiki's default limit. Templates that are nested deeper are not looked at."""

_OPENING = re.compile(r"\{\{(\{*+)([^|{}]*+)")
_ARGUMENT = re.compile(rf"\|(?:([^=|\[\x01]*+)=)?((?:[^|\[]++|\[\[{LABEL}\]\]|\[)*+)")
_WITH_OWN_PIPES = re.compile(r"<(gallery|imagemap)\b[^<]*+(?:<(?!/?\1)[^<]*+)*+</\1|-\{[^{}]*+\}-")


class Template:
    """`{{name|…}}` at `text[start:end]`. Parser functions and `{{{parameters}}}` are among them."""

    __slots__ = ("_arguments", "children", "end", "head", "start", "text")

    def __init__(self, text: str, start: int, end: int, head: str, children: list["Template"]) -> None:
        self.text = text
        self.start = start
        self.end = end
        self.head = head
        """The name as written. It starts with `{` for a parameter, and ends with one where a template computes it."""
        self.children = children
        self._arguments: dict[str, str] | None = None

    @property
    def source(self) -> str:
        return self.text[self.start : self.end]

    @property
    def arguments(self) -> dict[str, str]:
        """Stripped wikitext by name. Unnamed arguments are "1", "2" and so on; the last of a name wins."""
        if self._arguments is None:
            self._arguments = arguments = {}
            position = 0
            body = self._masked_body()
            masked = self.children or "\x02" in body
            for name, value in _ARGUMENT.findall(body):
                if not name:
                    position += 1
                    name = str(position)
                if masked:
                    value = value.replace("\x01", "{").replace("\x02", "|").replace("\x03", "[")
                arguments[name.strip()] = value.strip()
        return self._arguments

    def _masked_body(self) -> str:
        """The text between the braces, with control characters for what must not count inside what it holds."""
        text, position = self.text, self.start + 2
        pieces: list[str] = []
        for child in self.children:
            masked = child.source.replace("{", "\x01").replace("|", "\x02").replace("[", "\x03")
            pieces += text[position : child.start], masked
            position = child.end
        pieces.append(text[position : self.end - (3 if self.head.startswith("{") else 2)])
        body = "".join(pieces)
        return (
            _WITH_OWN_PIPES.sub(lambda match: match[0].replace("|", "\x02"), body)
            if "</" in body or "}-" in body
            else body
        )


def parse_templates(text: str) -> list[Template]:
    """The outermost templates. Braces pair as in MediaWiki, and those that never close are text."""
    done: list[Template] = []
    unclosed: list[tuple[int, int, str, int]] = []  # start, braces, head, and how many templates precede it
    opening = _OPENING.search(text)
    closing = -1
    position = 0
    while opening or unclosed:
        if closing < position:
            closing = text.find("}}", position)
            if closing < 0:
                break
        if opening and (opening.start() < closing or not unclosed):
            start, position = opening.span()
            more, head = opening.groups()
            if text.startswith("{{", position):
                head += "{"
            unclosed.append((start, 2 + len(more), head, len(done)))
            opening = _OPENING.search(text, position)
            continue
        start, braces, head, first_child = unclosed.pop()
        position = closing + 2
        if braces > 2:
            used = 3 if text.startswith("}", position) else 2
            if braces - used >= 2:
                unclosed.append((start, braces - used, " {", first_child))
            start += braces - used
            if used == 3:
                position += 1
                head = "{" + head
        children = done[first_child:]
        done[first_child:] = (Template(text, start, position, head, children),)
    return done


def walk(templates: list[Template], depth: int = MAX_DEPTH) -> Iterator[Template]:
    """The templates and all that they hold, in the order of the text."""
    for template in templates:
        yield template
        if template.children and depth > 1:
            yield from walk(template.children, depth - 1)
