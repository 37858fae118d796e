"""The files of one wiki's dump of one date."""

from dataclasses import dataclass
from typing import Any, Self

from dumpmill.download.checksums import Checksum
from dumpmill.download.published import Published


@dataclass(frozen=True)
class Listing:
    date: str
    dumps: tuple[Published, ...]
    """In the order of their pages."""
    siteinfo: Published | None = None
    page_props: Published | None = None
    awaits_page_props: bool = False
    """Whether the site has still to make them."""

    @property
    def size(self) -> int:
        return sum(file.size for file in self.dumps)

    @classmethod
    def from_json(cls, saved: dict[str, Any]) -> Self:
        siteinfo, page_props = (saved[name] and _published(saved[name]) for name in ("siteinfo", "page_props"))
        dumps = tuple(map(_published, saved["dumps"]))
        return cls(saved["date"], dumps, siteinfo, page_props, saved["awaits_page_props"])


def _published(saved: dict[str, Any]) -> Published:
    return Published(saved["dataset"], saved["path"], saved["size"], Checksum(*saved["checksum"]))
