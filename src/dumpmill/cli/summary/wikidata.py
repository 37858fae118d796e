"""The summary of `results/wikidata`."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from rich.table import Table

from dumpmill.cli.summary.tables import table
from dumpmill.errors import DumpmillError
from dumpmill.report.statistics import read_rows

_MEASURES = ("entities", "statements", "truthy triples", "full triples")


def tables(folder: Path) -> Iterator[Table]:
    # statistics.tsv is written last, so a run without one is not finished.
    if not (path := folder / "statistics.tsv").exists():
        return
    subsets: dict[str, dict[str, int]] = defaultdict(dict)
    try:
        for row in read_rows(path):
            measure = "entities" if row["measure"] == "entities read" else row["measure"]
            subsets[row["subset"]][measure] = int(row["count"])
    except (KeyError, TypeError, ValueError):
        raise DumpmillError(f"{path} should have the columns subset, measure and count.") from None
    measures = [measure for measure in (*_MEASURES, "errors") if any(measure in counts for counts in subsets.values())]
    rows = ([name, *(counts.get(measure, "") for measure in measures)] for name, counts in subsets.items())
    yield table("Wikidata: the dump and its subsets", ["subset", *measures], rows)
