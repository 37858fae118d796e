"""What the dump site says about a file."""

from dataclasses import dataclass

from dumpmill.config.download import SiteDataset
from dumpmill.download.checksums import Checksum


@dataclass(frozen=True)
class Published:
    dataset: SiteDataset
    path: str
    """Below the dataset's base URL."""
    size: int
    checksum: Checksum

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]
