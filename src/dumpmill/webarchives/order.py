"""What is asked of one collection, and the names of its results."""

from dataclasses import dataclass
from pathlib import Path

from dumpmill.config.webarchives import Webarchives

DISTRIBUTION = "mime-distribution.tsv"
BREAKDOWNS = {
    "year": "by-year.tsv",
    "host": "by-host.tsv",
    "status": "by-status.tsv",
    "declared": "declared-vs-detected.tsv",
}
RECORDS = "records"
ERRORS = "errors.tsv"
SOURCE = "source.json"
THROUGHPUT = "throughput.json"
STATISTICS = "statistics.tsv"


@dataclass(frozen=True)
class Order:
    name: str
    section: Webarchives
    results: Path
    downloads: Path
    """Keeps the pinned registry, for all collections."""

    @property
    def locations(self) -> list[str]:
        return self.section.collections[self.name]
