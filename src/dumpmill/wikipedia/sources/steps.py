"""The steps that choose the date, list a language's files and download them."""

import logging
import re
import time
from collections.abc import Container, Mapping, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from dumpmill import storage
from dumpmill.config import Config
from dumpmill.download.disk import check_room
from dumpmill.download.placing import place
from dumpmill.download.published import Published
from dumpmill.download.site import DumpSite
from dumpmill.download.transfer import Unavailable
from dumpmill.engine import Step
from dumpmill.engine.progress import megabytes
from dumpmill.errors import DumpmillError
from dumpmill.wikipedia.sources import dates, places
from dumpmill.wikipedia.sources.layouts import Shelf
from dumpmill.wikipedia.sources.listing import Listing
from dumpmill.wikipedia.sources.sets import database_of

log = logging.getLogger(__name__)

_STORE_PER_DUMP_BYTE = 2.0


def choose_date(config: Config, wanted: str, results_per_byte: Mapping[str, float]) -> None:
    """`results_per_byte` has, for each language to download, the size of its results against its dump's."""
    site = DumpSite(config.download)
    shelves = {code: Shelf(site, database_of(code)) for code in results_per_byte}
    if wanted == "latest":
        date, listings = dates.latest(shelves)
    else:
        _set_all_aside(config, wanted, shelves)  # even if no mirror answers
        date, listings = wanted, dates.listings(shelves, wanted)
    log.info("taking the dumps of %s: %s", date, megabytes(sum(listing.size for listing in listings.values())))
    if lacking := [code for code in shelves if code not in listings]:
        log.warning("there is no finished dump of that date for %s", ", ".join(lacking))
    _check_room(config, listings, results_per_byte)
    _set_all_aside(config, date, shelves)
    with storage.publish(Path(places.date_record(config))) as draft:
        draft.write_text(f"{date}\n")


def list_dump(step: Step, config: Config, code: str, results_per_byte: float) -> None:
    """Note which files make up the dump, so that all later jobs agree, and get its siteinfo."""
    record = Path(places.date_record(config))
    if not re.fullmatch(r"[0-9]{8}", date := record.read_text("utf-8-sig", "replace").strip()):
        raise DumpmillError(f"{record} should hold a date such as 20260101; delete it to choose one anew.")
    dates.set_aside(Path(config.results, "wikipedia", code), date)
    site = DumpSite(config.download)
    listing = Shelf(site, database_of(code)).listing(date)
    folder = places.downloads_folder(config, code)
    for other in storage.names_in(folder):
        if other != date and other.isdecimal():
            storage.remove(f"{folder}/{other}")
    _check_room(config, {code: listing}, {code: results_per_byte})
    storage.remove(places.siteinfo_location(config, code))
    if listing.siteinfo:
        try:
            place(site, listing.siteinfo, places.siteinfo_location(config, code), step.manifest.parent)
        except Unavailable as error:
            if not error.missing:
                raise
            log.warning("no mirror has %s, so the dump's header stands in for it", listing.siteinfo.name)
            listing = replace(listing, siteinfo=None)
    step.finish(**asdict(listing))


def download_files(step: Step, site: DumpSite, files: Sequence[tuple[Published, str]]) -> None:
    """Download this slice's share of the files, each to the location beside it."""
    for file, location in files[step.slice_index :: step.plan.slices]:
        started = time.monotonic()
        place(site, file, location, step.manifest.parent)
        log.info("%s: %s in %.1f s", file.name, megabytes(file.size), time.monotonic() - started)
    step.finish()


def _set_all_aside(config: Config, date: str, downloaded: Container[str]) -> None:
    for folder in list(Path(config.results, "wikipedia").glob("*")):
        dates.set_aside(folder, date, folder.name in downloaded)


def _check_room(config: Config, listings: Mapping[str, Listing], results_per_byte: Mapping[str, float]) -> None:
    needs = {}
    for code, listing in listings.items():
        needs[f"{config.work}/wikipedia/{code}"] = listing.size * (_STORE_PER_DUMP_BYTE + (not config.download.stream))
        needs[f"{config.results}/wikipedia/{code}"] = listing.size * results_per_byte[code]
    if listings:
        # Until a language is merged, its results exist a second time as parts.
        largest = max(listings, key=lambda code: listings[code].size * results_per_byte[code])
        needs[f"{config.work}/wikipedia/{largest}"] += listings[largest].size * results_per_byte[largest]
    check_room(needs, config.download.check_disk)
