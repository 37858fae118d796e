"""Where the date, the listings and the downloads are kept."""

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from dumpmill.config import Config


@dataclass(frozen=True)
class DateRequest:
    wanted: str
    """The configuration's `date`."""
    recorded: bytes | None
    """The record as the run found it, since Snakemake deletes it whenever it sees a reason to run the job again."""


def date_request(config: "Config") -> DateRequest:
    record = Path(date_record(config))
    return DateRequest(
        config.wikipedia.date if config.wikipedia else "", record.read_bytes() if record.exists() else None
    )


def date_record(config: "Config") -> str:
    return f"{config.results}/wikipedia-date.txt"


def listing_manifest(config: "Config", code: str) -> str:
    return f"{config.local_work}/wikipedia/{code}/listing/1of1.json"


def downloads_folder(config: "Config", code: str) -> str:
    """Has a folder per date. Nothing after `split` reads it, page_props aside."""
    return f"{config.work}/wikipedia/{code}/downloads"


def siteinfo_location(config: "Config", code: str) -> str:
    return f"{config.work}/wikipedia/{code}/listing/siteinfo.json.gz"


def superseded_folder(results: Path) -> Path:
    """Where a language's folder of results waits once the date has moved on."""
    return results.parent.parent / "superseded" / results.parent.name / results.name
