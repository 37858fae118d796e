"""The summary of `results/wikidata`."""

from collections.abc import Iterator
from pathlib import Path

from rich.table import Table

from dumpmill.cli.summary.tables import table
from dumpmill.report.statistics import read_subsets
from dumpmill.terminal import counted

_MEASURES = ("entities", "statements", "truthy triples", "full triples")


def headline(folder: Path) -> str:
    read, *subsets = ((name, counts.get("entities", 0)) for name, counts in _counts(folder).items())
    return ", ".join([f"{counted(read[1], 'entity', 'entities')} read", *(f"{n:,} in {name}" for name, n in subsets)])


def tables(folders: list[Path]) -> Iterator[Table]:
    for subsets in map(_counts, folders):
        measures = [measure for measure in _MEASURES if any(measure in counts for counts in subsets.values())]
        rows = ([name, *(counts.get(measure, "") for measure in measures)] for name, counts in subsets.items())
        yield table("Wikidata: the dump and its subsets", ["subset", *measures], rows)


def _counts(folder: Path) -> dict[str, dict[str, int]]:
    """By measure: of the whole dump, and then of each subset."""
    return {
        name: {"entities" if measure == "entities read" else measure: count for measure, count in counts.items()}
        for name, counts in read_subsets(folder).items()
    }
