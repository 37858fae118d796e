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
        self._triples: list[str] = []
        self._graphs: list[str] | None = [] if any(self._wants_quads.values()) else None
        self._counts = {"triples": 0, "pages": 0}

    def add(self, article: Article, triples: Iterable[Triple]) -> None:
        """Add a page's triples, each once, at the place where the page first says it."""
        offsets: dict[str, int | None] = {}
        for subject, predicate, term, offset in triples:
            offsets.setdefault(f"{subject} {predicate} {term}", offset)
        if not offsets:
            return
        self._counts["pages"] += 1
        self._triples += offsets
        if self._graphs is not None:
            self._graphs += map(article.provenance, offsets.values())
        if len(self._triples) >= _LINES_PER_WRITE:
            self._flush()

    def close(self) -> dict[str, int]:
        """Finish the parts, and say how many triples they hold from how many pages."""
        if self._triples:
            self._flush()
        for part in self._parts.values():
            part.close()
        return self._counts

    def _flush(self) -> None:
        for location, quads in self._wants_quads.items():
            if location not in self._parts:
                self._parts[location] = PartWriter(location)
            lines = map(" ".join, zip(self._triples, self._graphs or (), strict=True)) if quads else self._triples
            self._parts[location].write(" .\n".join([*lines, ""]).encode())
        self._counts["triples"] += len(self._triples)
        self._triples.clear()
        if self._graphs:
            self._graphs.clear()
