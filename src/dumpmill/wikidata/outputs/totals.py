"""The shards' statistics, added up and written."""

import logging
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from dumpmill.tsv import write_tsv
from dumpmill.wikidata.order import DATATYPES, DISTRIBUTIONS, HEAVIEST, STATISTICS

log = logging.getLogger(__name__)

HEAVIEST_KEPT = 20
KNOWN_DATATYPES = frozenset(
    """commonsMedia entity-schema external-id geo-shape globe-coordinate math monolingualtext musical-notation quantity
    string tabular-data time url wikibase-form wikibase-item wikibase-lexeme wikibase-property wikibase-sense""".split()  # noqa: SIM905
)
DISTRIBUTED = ("statements per entity", "references per statement")
_FIRST = ("entities", "statements", "references", "JSON bytes")


def heaviest(entities: Iterable[list[Any]]) -> list[list[Any]]:
    """By statements; of equals, the first in the dump."""
    return sorted(entities, key=lambda entity: -entity[1])[:HEAVIEST_KEPT]


class Totals:
    """One scope's."""

    def __init__(self, results: Iterable[dict[str, Any]]) -> None:
        self.counts: Counter[str] = Counter()
        self.datatypes: Counter[str] = Counter()
        self.distributions: dict[str, Counter[str]] = {name: Counter() for name in DISTRIBUTED}
        self.heaviest: list[list[Any]] = []
        for result in results:
            self.counts.update(result["counts"])
            self.datatypes.update(result["datatypes"])
            for name, counter in self.distributions.items():
                counter.update(result[name])
            self.heaviest = heaviest([*self.heaviest, *result["heaviest"]])
        self.unknown = {name: count for name, count in sorted(self.datatypes.items()) if name not in KNOWN_DATATYPES}
        self.counts["snaks of unknown datatypes"] = sum(self.unknown.values())


def write_statistics(folder: Path, scopes: Mapping[str, Totals], read: list[tuple[str, str, int]]) -> None:
    """`read` has the rows about the dump itself. statistics.tsv comes last, and marks the results as finished."""
    write_tsv(
        folder / DISTRIBUTIONS,
        ("subset", "measure", "value", "count"),
        (
            (name, measure, value, counter[value])
            for name, totals in scopes.items()
            for measure, counter in totals.distributions.items()
            for value in sorted(counter, key=int)
        ),
    )
    write_tsv(
        folder / HEAVIEST,
        ("subset", "entity", "statements", "references", "bytes"),
        ((name, *entity) for name, totals in scopes.items() for entity in totals.heaviest),
    )
    write_tsv(
        folder / DATATYPES,
        ("subset", "datatype", "known", "snaks"),
        (
            (name, datatype, "no" if datatype in totals.unknown else "yes", count)
            for name, totals in scopes.items()
            for datatype, count in sorted(totals.datatypes.items())
        ),
    )
    counts = [
        (name, measure, totals.counts[measure])
        for name, totals in scopes.items()
        for measure in (*_FIRST, *sorted(totals.counts.keys() - _FIRST))
    ]
    write_tsv(folder / STATISTICS, ("subset", "measure", "count"), read + counts)
    if unknown := sorted({datatype for totals in scopes.values() for datatype in totals.unknown}):
        log.warning("unknown datatypes were kept as they are, and are counted in %s: %s", DATATYPES, ", ".join(unknown))
