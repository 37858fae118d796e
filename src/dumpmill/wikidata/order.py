"""What the jobs are told: the things to make, and where each goes."""

from dataclasses import dataclass
from pathlib import Path

from dumpmill.config.download import Download
from dumpmill.config.wikidata import Flavour, Products, Ranks, Subset, Wikidata
from dumpmill.wikidata.selection.expression import (
    AllOf,
    Among,
    Claim,
    Closure,
    Expression,
    OfType,
    closures_of,
    parse,
    terms_of,
)

TABLES = ("entities", "terms", "statements", "qualifiers", "references", "reference_snaks", "sitelinks")
STATISTICS, DISTRIBUTIONS, HEAVIEST, DATATYPES = "statistics.tsv", "distributions.tsv", "heaviest.tsv", "datatypes.tsv"
ERRORS, SOURCE = "errors.tsv", "source.json"
QUERY_SUFFIXES = ("tsv", "jsonl", "nt")
WHOLE_DUMP = "(dump)"
"""Stands for a subset's name in the statistics."""
JSON_PER_BYTE = {"plain": 1, "gzip": 8, "bzip2": 12, "zstd": 10, "7z": 15}


@dataclass(frozen=True)
class Scope:
    """The whole dump, or a subset."""

    name: str
    products: Products

    @property
    def subset(self) -> Subset | None:
        return self.products if isinstance(self.products, Subset) else None

    @property
    def is_preview(self) -> bool:
        return bool(self.subset and self.subset.limit)

    @property
    def depth(self) -> int:
        """How far its references are followed."""
        return self.subset.depth if self.subset and self.subset.referenced else 0

    @property
    def needs_labels(self) -> bool:
        return bool(
            self.subset and self.column_formats and any(".label" in each for each in self.subset.columns.values())
        )

    @property
    def looks_around(self) -> bool:
        return bool(self.depth or self.needs_labels)

    @property
    def folder(self) -> str:
        """Of its RDF, tables and queries, below Wikidata's results."""
        return f"subsets/{self.name}/" if self.subset else ""

    @property
    def formats(self) -> list[str]:
        return list(self.subset.formats) if self.subset else []

    @property
    def rdf_files(self) -> dict[str, Flavour]:
        files = {f"{self.folder}rdf/{flavour}.nt.gz": flavour for flavour in self.products.rdf or ()}
        return files | ({self.file("nt.gz"): "truthy"} if "nt.gz" in self.formats else {})

    @property
    def column_formats(self) -> list[str]:
        return [suffix for suffix in self.formats if suffix in ("csv", "parquet")]

    @property
    def json_formats(self) -> list[str]:
        return [suffix for suffix in self.formats if suffix.startswith("json")]

    @property
    def files(self) -> list[str]:
        return [*(self.file(suffix) for suffix in (*self.json_formats, *self.column_formats)), *self.rdf_files]

    @property
    def table_folders(self) -> dict[str, str]:
        return {table: f"{self.folder}tables/{table}" for table in TABLES if self.products.has_tables}

    @property
    def expression(self) -> Expression:
        """A subset's `where`, with its types."""
        subset = self.subset
        assert subset
        terms = [parse(subset.where, f"wikidata.subsets.{self.name}.where")] if subset.where else []
        named = (term for whole in terms for term in terms_of(whole))
        chosen = subset.ids or any(_chooses_types(term) for term in named)
        types = subset.types or (None if chosen else ["item"])
        return AllOf((*terms, OfType(tuple(types))) if types else tuple(terms))

    def file(self, suffix: str) -> str:
        return f"subsets/{self.name}.{suffix}"

    def part(self, prefix: str, kind: str) -> str:
        """Where a shard writes one of its parts. No name holds an @."""
        return f"{prefix}@{self.name if self.subset else ''}@{kind}"


def _chooses_types(term: Expression) -> bool:
    match term:
        case Among(Closure(_, ids)) | Among(tuple() as ids):
            return any(not id.startswith("Q") for id in ids)
        case Claim(first, Closure(repeated, _) as closure) if first == repeated:
            return _chooses_types(Among(closure))
    return isinstance(term, OfType)


@dataclass(frozen=True)
class Query:
    name: str
    text: str
    sources: tuple[str, ...]
    """The tables and other queries that it reads."""
    suffix: str
    """One of `QUERY_SUFFIXES`."""
    stores: str | None = None
    """Where the RDF is loaded, if it is SPARQL."""

    def file(self, scope: Scope) -> str:
        return f"{scope.folder}queries/{self.name}.{self.suffix}"


@dataclass(frozen=True)
class Order:
    section: Wikidata
    results: Path
    download: Download

    @property
    def scopes(self) -> list[Scope]:
        """With nothing else to make, the dump is still checked and counted."""
        section = self.section
        whole = section.rdf or section.has_tables or not section.subsets
        return [Scope(WHOLE_DUMP, section)] * bool(whole) + [Scope(*named) for named in section.subsets.items()]

    @property
    def closures(self) -> list[tuple[Closure, Ranks]]:
        subsets = [(scope.subset.ranks, scope.expression) for scope in self.scopes if scope.subset]
        return list(dict.fromkeys((closure, ranks) for ranks, where in subsets for closure in closures_of(where)))

    @property
    def has_extra_passes(self) -> bool:
        return bool(self.closures) or any(scope.is_preview or scope.depth for scope in self.scopes)

    @property
    def needs_whole_pass(self) -> bool:
        """Previews read only the dump's start, unless they have a closure."""
        return bool(self.closures) or not all(scope.is_preview for scope in self.scopes)
