"""The summary of `results/webarchives`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rich.table import Table

from dumpmill.cli.summary.tables import table
from dumpmill.report.statistics import read_counts

_MOST_TYPES = 10
_COUNTS = ("files", "records", "revisits", "failures")


def tables(folder: Path) -> Iterator[Table]:
    # statistics.tsv is written last, so a collection without one is not finished.
    finished = {path.parent: read_counts(path, "name", "value") for path in sorted(folder.glob("*/statistics.tsv"))}
    for collection in finished:
        types = read_counts(collection / "mime-distribution.tsv", "mime", "records")
        total = sum(types.values())
        shown = dict(islice(types.items(), _MOST_TYPES))
        if len(types) > len(shown):
            shown[f"{len(types) - len(shown)} more"] = total - sum(shown.values())
        rows = ((mime, records, f"{records / total:.1%}") for mime, records in shown.items())
        yield table(f"Web archives: types in {collection.name}", ["detected", "records", "share"], rows)
    if finished:
        yield table(
            "Web archives: collections",
            ["folder", *_COUNTS],
            ([f"{folder.name}/{path.name}", *(counts[name] for name in _COUNTS)] for path, counts in finished.items()),
        )
