"""The summary of `results/wikipedia`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from rich.table import Table

from dumpmill.cli.summary.tables import table
from dumpmill.report.statistics import STATISTICS, read_counts
from dumpmill.terminal import counted

# More languages than this do not fit side by side in a terminal.
_MOST_COLUMNS = 3


def headline(folder: Path) -> str:
    triples = read_counts(folder / STATISTICS, "dataset", "triples")
    return f"{counted(sum(triples.values()), 'triple')} in {counted(len(triples), 'dataset')}"


def tables(folders: list[Path]) -> Iterator[Table]:
    languages = {folder.name: read_counts(folder / STATISTICS, "dataset", "triples") for folder in folders}
    total = Counter[str]()
    for triples in languages.values():
        total.update(triples)
    columns = languages if len(languages) <= _MOST_COLUMNS else {f"{len(languages)} languages": total}
    yield table(
        "Wikipedia: triples by dataset",
        ["dataset", *columns],
        ([dataset, *(column.get(dataset, "") for column in columns.values())] for dataset in total),
    )
