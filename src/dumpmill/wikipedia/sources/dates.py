"""One date for all languages, and setting aside the results of another."""

import json
import logging
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from operator import methodcaller
from pathlib import Path
from typing import TypeVar

from dumpmill import storage
from dumpmill.download.transfer import Unavailable
from dumpmill.wikipedia.order import SOURCE
from dumpmill.wikipedia.sources.layouts import NoDump, Shelf
from dumpmill.wikipedia.sources.listing import Listing
from dumpmill.wikipedia.sources.places import superseded_folder

log = logging.getLogger(__name__)

T = TypeVar("T")

_MOST_FAILURES = 3  # so many languages in a row, and it is the mirrors that fail


def latest(shelves: Mapping[str, Shelf], earliest: str = "") -> tuple[str, dict[str, Listing]]:
    """The newest date that is finished for the most languages, with their listings."""
    shelves = dict(shelves)
    folders = _ask(shelves, lambda shelf: shelf.dates)
    best: dict[str, Listing] = {}
    passed_over = {}
    for date in sorted(set().union(*folders.values()), reverse=True):
        if date < earliest and best:
            break
        candidates = [code for code in shelves if date in folders[code]]
        if len(candidates) > len(best) and len(found := _ask(shelves, methodcaller("listing", date), candidates)) > len(
            best
        ):
            passed_over, best = best, found
    if not best:
        raise NoDump(" ".join(shelf.lack(None) for shelf in list(shelves.values())[:5]))
    if (date := _date_of(best)) < earliest:
        raise NoDump(
            f"The newest finished dump to be had is of {date}, and the results are of {earliest}; "
            f"try again later, or set wikipedia.date: {date} to go back."
        )
    if passed_over:
        behind = ", ".join(sorted(best.keys() - passed_over.keys()))
        log.warning("the newer dump of %s is not there or not finished for %s", _date_of(passed_over), behind)
    return date, best


def listings(shelves: Mapping[str, Shelf], date: str) -> dict[str, Listing]:
    return _ask(dict(shelves), lambda shelf: shelf.listing(date))


def _ask(shelves: dict[str, Shelf], question: Callable[[Shelf], T], codes: Sequence[str] = ()) -> dict[str, T]:
    """A language without an answer says why in its own job. One that the mirrors fail on is taken off the shelves."""
    found, failures = {}, 0
    for code in codes or list(shelves):
        try:
            found[code], failures = question(shelves[code]), 0
        except NoDump:
            continue
        except Unavailable as error:
            if error.missing:
                continue
            shelves.pop(code).site.forget_faults()
            failures += 1
            if failures == _MOST_FAILURES or not shelves:
                raise Unavailable(f"{error} Try again later, or add a mirror.") from None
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


def bring_back(superseded: Path, folder: Path, date: str) -> None:
    """Undo `set_aside` for one who returns to the date, as after a mistyped one."""
    if date_of_results(superseded) == date and not (folder / SOURCE).exists():
        storage.remove(str(folder))
        folder.parent.mkdir(exist_ok=True)
        superseded.rename(folder)


def _date_of(found: Mapping[str, Listing]) -> str:
    return next(iter(found.values())).date
