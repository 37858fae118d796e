"""What each language was made from, and the date that it is released under."""

import re
from contextlib import suppress
from datetime import date
from typing import Any, NamedTuple

from dumpmill.release.checks import refusal
from dumpmill.release.order import Order
from dumpmill.report.statistics import STATISTICS, read_counts, read_source

_DATE_IN_NAME = re.compile(r"(?<!\d)20\d\d(-?)\d\d\1\d\d(?!\d)")


class Language(NamedTuple):
    code: str
    date: date
    triples: dict[str, int]
    """By dataset."""
    source: dict[str, Any]
    """Its source.json."""


def read_language(order: Order, code: str) -> Language:
    folder = order.language_folder(code)
    source = read_source(folder)
    counts = read_counts(folder / STATISTICS, "dataset", "triples")
    return Language(code, _date(order, code, source), {name: counts[name] for name in order.datasets[code]}, source)


def _date(order: Order, code: str, source: dict[str, Any]) -> date:
    """Never today's, so that the same dumps give the same release."""
    named = [found[0] for dump in source["dumps"] if (found := _DATE_IN_NAME.search(dump["name"]))]
    stated = order.section.date, source.get("as_of"), source.get("date"), order.dump_date
    for day in (*stated, *sorted(named, reverse=True), source.get("newest_edit")):
        with suppress(ValueError):  # not given, or `latest`
            return date.fromisoformat((day or "")[:10])
    raise refusal(f"nothing tells the date of the dump of {code}; set release.date")
