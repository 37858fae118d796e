"""Where the date, the listings and the downloads are kept."""

from pathlib import Path

from dumpmill.config import Config


def date_record(config: Config) -> str:
    return f"{config.results}/wikipedia-date.txt"


def listing_manifest(config: Config, code: str) -> str:
    return f"{config.local_work}/wikipedia/{code}/listing/1of1.json"


def downloads_folder(config: Config, code: str) -> str:
    """Has a folder per date. Nothing after `split` reads it, page_props aside."""
    return f"{config.work}/wikipedia/{code}/downloads"


def siteinfo_location(config: Config, code: str) -> str:
    return f"{config.work}/wikipedia/{code}/listing/siteinfo.json.gz"


def superseded_folder(results: Path) -> Path:
    """Where a language's folder of results waits once the date has moved on."""
    return results.parent.parent / "superseded" / results.parent.name / results.name
