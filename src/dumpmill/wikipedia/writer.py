"""Writes one dataset's share of a shard, in every format."""

from collections.abc import Iterable

from dumpmill.compression.parts import PartWriter
from dumpmill.rdf.formats import encoding, has_quads
from dumpmill.wikipedia.article import Article, Triple

_LINES_PER_WRITE = 4096


def part_location(prefix: str, dataset: str, file_format: str) -> str:
    return f"{prefix}.{dataset}.{encoding(file_format)}"


class DatasetWriter:
    """Leaves no part where there are no triples."""

    def __init__(self, prefix: str, dataset: str, formats: Iterable[str]) -> None:
        self._wants_quads = {part_location(prefix, dataset, suffix): has_quads(suffix) for suffix in formats}
        self._parts: dict[str, PartWriter] = {}
        self._triples: list[bytes] = []
        self._graphs: list[bytes] | None = [] if any(self._wants_quads.values()) else None
        self._written = self._pages = 0

    def add(self, article: Article, triples: Iterable[Triple]) -> None:
        """Add a page's triples, each once, at the place where the page first says it."""
        if not (found := list(triples)):
            return
        lines = [f"{subject} {predicate} {term}".encode() for subject, predicate, term, _ in found]
        distinct = dict.fromkeys(lines) if len(lines) > 1 else lines
        self._pages += 1
        self._triples += distinct
        if self._graphs is not None:
            first = dict(zip(reversed(lines), reversed(found), strict=True))
            self._graphs += (article.provenance(first[line][3]).encode() for line in distinct)
        if len(self._triples) >= _LINES_PER_WRITE:
            self._flush()

    def close(self) -> dict[str, int]:
        """Finish the parts, and say how many triples they hold from how many pages."""
        if self._triples:
            self._flush()
        for part in self._parts.values():
            part.close()
        return {"triples": self._written, "pages": self._pages}

    def _flush(self) -> None:
        for location, quads in self._wants_quads.items():
            if location not in self._parts:
                self._parts[location] = PartWriter(location)
            lines = map(b" ".join, zip(self._triples, self._graphs or (), strict=True)) if quads else self._triples
            self._parts[location].write(b" .\n".join([*lines, b""]))
        self._written += len(self._triples)
        self._triples.clear()
        if self._graphs:
            self._graphs.clear()
