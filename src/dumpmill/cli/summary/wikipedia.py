"""The summary of `results/wikipedia`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rich.table import Table

from dumpmill.cli.summary.tables import count_errors, size_of, table
from dumpmill.report.statistics import read_counts

# More languages than this do not fit side by side in a terminal.
_MOST_COLUMNS = 3


def tables(folder: Path) -> Iterator[Table]:
    # statistics.tsv is written last, so a language without one is not finished.
    finished = sorted(folder.glob("*/statistics.tsv"))
    languages = {path.parent.name: read_counts(path, "dataset", "triples") for path in finished}
    if not languages:
        return
    total = Counter[str]()
    for triples in languages.values():
        total.update(triples)
    columns = languages if len(languages) <= _MOST_COLUMNS else {f"{len(languages)} languages": total}
    yield table(
        "Wikipedia: triples by dataset",
        ["dataset", *columns],
        ([dataset, *(column.get(dataset, "") for column in columns.values())] for dataset in total),
    )
    yield table(
        "Wikipedia: languages",
        ["folder", "datasets", "triples", "size", "errors"],
        (
            [
                f"{folder.name}/{code}",
                len(triples),
                sum(triples.values()),
                size_of(folder / code),
                count_errors(folder / code),
            ]
            for code, triples in languages.items()
        ),
    )
