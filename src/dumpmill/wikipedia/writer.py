"""Writes one dataset's share of a shard, in every format."""

from collections.abc import Collection, Iterable, Sequence

from dumpmill.compression.parts import PartWriter
from dumpmill.rdf.formats import encoding, has_quads
from dumpmill.wikipedia.article import Article, Fan, Triple
from dumpmill.wikipedia.staging import TableWriter

_LINES_PER_WRITE = 8192


def part_location(prefix: str, dataset: str, file_format: str) -> str:
    return f"{prefix}.{dataset}.{encoding(file_format)}"


class DatasetWriter:
    """Leaves no part where there are no triples. A `table` gets the same triples, for post-processing."""

    def __init__(self, prefix: str, dataset: str, formats: Iterable[str], table: TableWriter | None = None) -> None:
        self._wants_quads = {part_location(prefix, dataset, suffix): has_quads(suffix) for suffix in formats}
        self._keeps_graphs = any(self._wants_quads.values()) or bool(table and table.keeps_graphs)
        self._parts: dict[str, PartWriter] = {}
        self._table = table
        self._triples: list[bytes] = []
        self._graphs: list[bytes] = []
        self._page_sizes: list[int] = []
        self._counts = {"triples": 0, "pages": 0}

    def add(self, article: Article, triples: Iterable[Triple]) -> None:
        """Add what a page says."""
        if self._keeps_graphs:
            found = list(triples)
            lines = [f"{subject} {predicate} {term}".encode() for subject, predicate, term, _ in found]
            self.add_lines(lines, [article.provenance(triple[3]).encode() for triple in found])
        elif type(triples) is Fan:
            self._append(triples.lines())
        elif triples:
            distinct: dict[bytes, None] = {}
            for subject, predicate, term, _ in triples:
                distinct[f"{subject} {predicate} {term}".encode()] = None
            if distinct:
                self._append(distinct)

    def add_lines(self, lines: Sequence[bytes], graphs: Sequence[bytes]) -> None:
        """Add a page's triples, each once, with the graph of the place where the page first says it."""
        distinct = dict.fromkeys(lines)
        if self._keeps_graphs:
            first = dict(zip(reversed(lines), reversed(graphs), strict=True))
            self._graphs += map(first.__getitem__, distinct)
        self._append(distinct)

    def close(self) -> dict[str, int]:
        """Finish the parts, and say how many triples they hold from how many pages."""
        if self._triples:
            self._flush()
        for part in self._parts.values():
            part.close()
        if self._table:
            self._table.close()
        return self._counts

    def _append(self, lines: Collection[bytes]) -> None:
        if lines:
            self._triples += lines
            self._page_sizes.append(len(lines))
            if len(self._triples) >= _LINES_PER_WRITE:
                self._flush()

    def _flush(self) -> None:
        for location, quads in self._wants_quads.items():
            if location not in self._parts:
                self._parts[location] = PartWriter(location)
            lines = map(b" ".join, zip(self._triples, self._graphs, strict=True)) if quads else self._triples
            self._parts[location].write(b" .\n".join([*lines, b""]))
        if self._table:
            self._table.write(self._triples, self._graphs, self._page_sizes)
        self._counts["triples"] += len(self._triples)
        self._counts["pages"] += len(self._page_sizes)
        self._triples, self._graphs, self._page_sizes = [], [], []
