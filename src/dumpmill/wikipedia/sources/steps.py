"""The steps that choose the date, list a language's files and download them."""

import logging
import re
import time
from collections.abc import Container, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from pathlib import Path

from dumpmill import storage
from dumpmill.config import Config
from dumpmill.download.disk import check_room
from dumpmill.download.placing import place
from dumpmill.download.published import Published
from dumpmill.download.site import DumpSite
from dumpmill.download.transfer import Unavailable
from dumpmill.engine import Step, provenance
from dumpmill.engine.progress import megabytes
from dumpmill.errors import DumpmillError
from dumpmill.rdf.formats import has_quads
from dumpmill.wikipedia.order import Order
from dumpmill.wikipedia.sources import dates, places
from dumpmill.wikipedia.sources.layouts import NoDump, Shelf
from dumpmill.wikipedia.sources.listing import Listing
from dumpmill.wikipedia.sources.sets import database_of

log = logging.getLogger(__name__)

# Rough sizes, per byte of the dump.
_STORE = 2.0
_PLAIN_DATASET = 0.25
_COMPRESSED_DATASET = 0.025


class _Late(Unavailable):
    differs = True


def choose_date(config: Config, request: places.DateRequest, orders: Sequence[Order]) -> None:
    """`orders` are those of the languages to download."""
    wanted, record = request.wanted, Path(places.date_record(config))
    asked = Path(config.state, "wikipedia-date.asked")
    if request.recorded and asked.exists() and asked.read_text() == wanted:
        record.write_bytes(request.recorded)
        return
    site = DumpSite(config.download)
    shelves = {order.code: Shelf(site, database_of(order.code)) for order in orders}
    if wanted == "latest":
        earliest = max(map(dates.date_of_results, [*_folders(config), *_folders(config, "superseded")]), default="")
        date, listings = dates.latest(shelves, earliest)
    else:
        _set_all_aside(config, wanted, shelves)  # even if no mirror answers
        date, listings = wanted, dates.listings(shelves, wanted)
    log.info("taking the dumps of %s: %s", date, megabytes(sum(listing.size for listing in listings.values())))
    if lacking := [code for code in shelves if code not in listings]:
        log.warning("there is no finished dump of that date for %s", ", ".join(lacking))
    _set_all_aside(config, date, shelves)  # first, because they stay on the disk beside the new ones
    _check_room(config, [(order, listings[order.code]) for order in orders if order.code in listings])
    for path, text in ((asked, wanted), (record, f"{date}\n")):
        with storage.publish(path) as draft:
            draft.write_text(text)


def list_dump(step: Step, config: Config, order: Order) -> None:
    """Note which files make up the dump, so that all later jobs agree, and get its siteinfo."""
    code = order.code
    record, wanted = Path(places.date_record(config)), config.wikipedia and config.wikipedia.date
    if not re.fullmatch(r"[0-9]{8}", date := record.read_text("utf-8-sig", "replace").strip()):
        raise DumpmillError(f"{record} should hold a date such as 20260101; delete it to choose one anew.")
    if wanted not in ("latest", date):
        raise DumpmillError(f"{record} holds {date}, and wikipedia.date is {wanted}; delete the file.")
    dates.set_aside(order.results, date)
    site = DumpSite(config.download)
    shelf = Shelf(site, database_of(code))
    try:
        listing = shelf.listing(date)
    except NoDump as error:
        if wanted == "latest" and max(shelf.dates, default="") > date:  # the site keeps a dump for some months only
            raise NoDump(f"{error} To move all languages to a newer date, delete {record}.") from None
        raise
    folder = places.downloads_folder(config, code)
    for other in storage.names_in(folder):
        if other != date and other.isdecimal():
            storage.remove(f"{folder}/{other}")
    _check_room(config, [(order, listing)])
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


@contextmanager
def trusting_listing(config: Config, code: str) -> Iterator[None]:
    """If the files are not as listed, the next run lists them anew: the site or the first mirror may have changed."""
    try:
        yield
    except Unavailable as error:
        if error.differs:
            provenance.forget(config, places.listing_manifest(config, code))
        raise


def download_dump(step: Step, site: DumpSite, order: Order) -> None:
    assert order.listing
    _download(step, site, list(zip(order.listing.dumps, order.dumps, strict=True)))


def download_page_props(step: Step, site: DumpSite, order: Order) -> None:
    if order.listing and order.listing.awaits_page_props:
        raise _Late(
            f"The page_props table of {order.listing.date}, which wikidata-links is made from, was not finished when "
            f"the dump was listed; run again once it is, or name a file in wikipedia.page_props.{order.code}."
        )
    file = order.listing and order.listing.page_props
    _download(step, site, [(file, order.page_props)] if file and order.page_props else [])


def _download(step: Step, site: DumpSite, files: Sequence[tuple[Published, str]]) -> None:
    """Download this slice's share of the files, each to the location beside it."""
    for file, location in files[step.slice_index :: step.plan.slices]:
        started = time.monotonic()
        place(site, file, location, step.manifest.parent)
        log.info("%s: %s in %.1f s", file.name, megabytes(file.size), time.monotonic() - started)
    step.finish()


def _set_all_aside(config: Config, date: str, downloaded: Container[str]) -> None:
    for folder in _folders(config):
        dates.set_aside(folder, date, folder.name in downloaded)
    for folder in _folders(config, "superseded"):
        if folder.name in downloaded:
            dates.bring_back(folder, Path(config.results, "wikipedia", folder.name), date)


def _folders(config: Config, below: str = "") -> list[Path]:
    return list(Path(config.results, below, "wikipedia").glob("*"))


def _check_room(config: Config, dumps: Sequence[tuple[Order, Listing]]) -> None:
    results = {order.code: listing.size * _results_per_byte(order) for order, listing in dumps}
    needs = {f"{config.results}/wikipedia/{code}": size for code, size in results.items()}
    largest = max(results, key=results.__getitem__, default=None)
    for order, listing in dumps:
        # Until a language is merged, its results exist a second time as parts.
        parts = results[order.code] if order.code == largest else 0
        needs[f"{config.work}/wikipedia/{order.code}"] = listing.size * (_STORE + (not config.download.stream)) + parts
    check_room(needs, config.download.check_disk)


def _results_per_byte(order: Order) -> float:
    sizes = ((_COMPRESSED_DATASET if "." in each else _PLAIN_DATASET) * (1 + has_quads(each)) for each in order.formats)
    return len(order.datasets) * sum(sizes)
