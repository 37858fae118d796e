"""What the dump site says about a file."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from dumpmill.download.checksums import Checksum

if TYPE_CHECKING:
    from dumpmill.config.download import SiteDataset


@dataclass(frozen=True)
class Published:
    dataset: "SiteDataset"
    path: str
    """Below the dataset's base URL."""
    size: int
    checksum: Checksum

    @property
    def name(self) -> str:
        return self.path.rpartition("/")[2]
