"""The summary of `results/webarchives`."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path

from rich.table import Table

from dumpmill.cli.summary.tables import table
from dumpmill.report.statistics import STATISTICS, read_counts
from dumpmill.terminal import counted

_MOST_TYPES = 10


def headline(folder: Path) -> str:
    counts = read_counts(folder / STATISTICS, "name", "value")
    records, types, files = (counted(counts[f"{thing}s"], thing) for thing in ("record", "type", "file"))
    revisits = f", and {counted(counts['revisits'], 'revisit')}" if counts["revisits"] else ""
    return f"{records} of {types} in {files}{revisits}"


def tables(folders: list[Path]) -> Iterator[Table]:
    for collection in folders:
        types = read_counts(collection / "mime-distribution.tsv", "mime", "records")
        total = sum(types.values())
        shown = dict(islice(types.items(), _MOST_TYPES))
        if len(types) > len(shown):
            shown[f"{len(types) - len(shown)} more"] = total - sum(shown.values())
        rows = ((mime, records, f"{records / total:.1%}") for mime, records in shown.items())
        yield table(f"Web archives: types in {collection.name}", ["detected", "records", "share"], rows)
