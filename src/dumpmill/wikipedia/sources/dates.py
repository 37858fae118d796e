"""One date for all languages, and setting aside the results of another."""

import json
import logging
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from dumpmill import storage
from dumpmill.download.transfer import Unavailable
from dumpmill.wikipedia.order import SOURCE
from dumpmill.wikipedia.sources.layouts import NoDump, Shelf
from dumpmill.wikipedia.sources.listing import Listing
from dumpmill.wikipedia.sources.places import superseded_folder

log = logging.getLogger(__name__)


def latest(shelves: Mapping[str, Shelf]) -> tuple[str, dict[str, Listing]]:
    """The newest date that is finished for the most languages, with their listings."""
    best: dict[str, Listing] = {}
    passed_over = {}
    for date in sorted({date for shelf in shelves.values() for date in shelf.dates}, reverse=True):
        candidates = {code: shelf for code, shelf in shelves.items() if date in shelf.dates}
        if len(candidates) > len(best) and len(found := listings(candidates, date)) > len(best):
            passed_over, best = best, found
    if not best:
        raise NoDump(" ".join(shelf.lack(None) for shelf in list(shelves.values())[:5]))
    if passed_over:
        behind = ", ".join(sorted(best.keys() - passed_over.keys()))
        log.warning("the newer dump of %s is not there or not finished for %s", _date_of(passed_over), behind)
    return _date_of(best), best


def listings(shelves: Mapping[str, Shelf], date: str) -> dict[str, Listing]:
    """A language that is left out says why in its own job."""
    found = {}
    for code, shelf in shelves.items():
        try:
            found[code] = shelf.listing(date)
        except NoDump:
            continue
        except Unavailable as error:
            if not error.missing:
                raise
    return found


def date_of_results(folder: Path) -> str:
    """Empty for those of a user's own dump, and where there are none."""
    with suppress(FileNotFoundError, NotADirectoryError, ValueError):
        return str(json.loads((folder / SOURCE).read_bytes()).get("date", ""))
    return ""


def set_aside(folder: Path, date: str, downloaded: bool = True) -> None:
    """Move away results of another date. Those of a user's own dump have none, and stay unless it is given up."""
    old = date_of_results(folder)
    if old != date and (old or downloaded) and (folder / SOURCE).exists():
        target = superseded_folder(folder)
        storage.remove(str(target))
        target.parent.mkdir(parents=True, exist_ok=True)
        folder.rename(target)
        log.info("the earlier results wait in %s until the new ones are whole", target)


def _date_of(found: Mapping[str, Listing]) -> str:
    return next(iter(found.values())).date
