"""Triples for people to read. Text from the data is only ever text: no markup, and no escape sequence."""

import re
import sys
from collections.abc import Mapping, Sequence

from rich.console import Console
from rich.segment import Segment, Segments
from rich.style import Style

from dumpmill.api.extraction import Origin
from dumpmill.rdf.prefixes import Shortener, built_in_for
from dumpmill.terminal import counted, visible, visible_line
from dumpmill.wikipedia.dump.page import Page
from dumpmill.wikipedia.lookup.derived import Triple
from dumpmill.wikipedia.site import Site

_WIDEST_PREDICATE = 32
_IRI_OR_DATATYPE = re.compile(r'<([^<>"]*+)>\Z')

Piece = str | tuple[str, str]
"""Text, perhaps with its style."""


def write(text: str) -> None:
    """A file or a pipe gets the very bytes."""
    sys.stdout.buffer.write((visible(text) if sys.stdout.isatty() else text).encode())
    sys.stdout.flush()


def note(sentence: str) -> None:
    print(visible_line(sentence), file=sys.stderr)


class Screen:
    def __init__(self, site: Site) -> None:
        self._shorten = Shortener(built_in_for("", [site.code]))
        self._segments: list[Segment] = []

    def line(self, *pieces: Piece) -> None:
        for piece in pieces:
            text, style = (piece, "") if isinstance(piece, str) else piece
            self._segments.append(Segment(visible_line(text), Style.parse(style) if style else None))
        self._segments.append(Segment.line())

    def flush(self) -> None:
        Console().print(Segments(self._segments), crop=False)

    def short(self, term: str) -> str:
        return _IRI_OR_DATATYPE.sub(lambda match: self._shorten(match[1]), term)

    def show_triples(self, page: Page, datasets: Mapping[str, Mapping[Triple, Origin | None]]) -> None:
        about = f"  page {page.id}, revision {page.revision} of {page.timestamp[:10]}" if page.timestamp else ""
        self.line((page.title, "bold"), (about, "dim"))
        if not datasets:
            self.line("It gives no triples in these datasets.")
        for name, triples in datasets.items():
            self._heading(name, counted(len(triples), "triple"))
            width = max(min(len(self.short(predicate)), _WIDEST_PREDICATE) for _, predicate, _ in triples)
            last = None
            for (subject, predicate, term), origin in triples.items():
                if subject != last:
                    self.line("  ", self.short(last := subject))
                self.line("    ", (self.short(predicate).ljust(width), "cyan"), "  ", self.short(term), _place(origin))

    def show_changes(self, before: Mapping[str, Sequence[Triple]], after: Mapping[str, Sequence[Triple]]) -> None:
        changed = False
        for name in {**after, **before}:
            old, new = (dict.fromkeys(version.get(name, ())) for version in (before, after))
            lost, gained = [each for each in old if each not in new], [each for each in new if each not in old]
            if lost or gained:
                changed = True
                self._heading(name, f"{len(lost)} lost, {len(gained)} gained")
            for sign, style, triples in (("-", "red", lost), ("+", "green", gained)):
                for triple in triples:
                    self.line((f"{sign} {' '.join(map(self.short, triple))}", style))
        if not changed:
            self.line("The text changes no triple.")

    def _heading(self, name: str, count: str) -> None:
        if self._segments:
            self.line()
        self.line((name, "bold"), (f"  {count}", "dim"))


def _place(origin: Origin | None) -> Piece:
    if origin is None or origin.line is None:
        return ""
    return f"  line {origin.line}" + (f", {{{{{origin.template}}}}}" if origin.template else ""), "dim"
