"""What a language's jobs are told."""

from dataclasses import dataclass
from pathlib import Path

from dumpmill.wikipedia.catalogue import extractors_of
from dumpmill.wikipedia.catalogue.model import Dataset, Extractor

STATISTICS, SOURCE, ERRORS = "statistics.tsv", "source.json", "errors.tsv"


@dataclass(frozen=True)
class Order:
    code: str
    dumps: tuple[str, ...]
    siteinfo: str | None
    page_props: str | None
    mappings: str | None
    """The folder of mapping files."""
    datasets: dict[Dataset, str]
    """Each with the fingerprint of its content."""
    formats: tuple[str, ...]
    results: Path
    ledger: Path
    kept: Path

    def datasets_of(self, extractor: Extractor) -> list[Dataset]:
        return [dataset for dataset in self.datasets if dataset.extractor == extractor]

    def depending_on(self, extractor: Extractor) -> list[Dataset]:
        """An extractor's own datasets, and those that are derived from what it makes."""
        return [dataset for dataset in self.datasets if extractor in extractors_of(dataset)]

    def files(self, dataset: Dataset) -> list[str]:
        return [f"{dataset.name}.{suffix}" for suffix in self.formats]
