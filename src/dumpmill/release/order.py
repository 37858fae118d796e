"""What the job that makes a release is told."""

from dataclasses import dataclass
from pathlib import Path

from dumpmill.config.release import Release

CHECKSUMS, DESCRIPTION = "SHA256SUMS", "void.ttl"


@dataclass(frozen=True)
class Order:
    section: Release
    datasets: dict[str, tuple[str, ...]]
    """By language."""
    results: Path
    state: Path
    """A hidden folder for what one release tells the next."""
    compare_with: Path | None = None
    dump_date: str = "latest"
    """What `wikipedia.date` says."""

    @property
    def folder(self) -> Path:
        return self.results / "release"

    @property
    def receipt(self) -> Path:
        """The job's declared output. Snakemake deletes that before the job, and a refusal has to keep the release."""
        return self.state / "published.json"

    def language_folder(self, code: str) -> Path:
        return self.results / "wikipedia" / code
