"""What grew and shrank between two folders of results."""

from collections.abc import Collection, Mapping
from pathlib import Path
from typing import NamedTuple

from dumpmill.errors import DumpmillError
from dumpmill.report.statistics import STATISTICS, finished, read_counts

Counts = Mapping[tuple[str, str], int]


class Change(NamedTuple):
    group: str
    """Such as a language."""
    name: str
    """Such as a dataset."""
    old: int | None
    """None where the earlier results lack it."""
    new: int | None
    """None where these results lack it."""

    @property
    def difference(self) -> int:
        return (self.new or 0) - (self.old or 0)

    @property
    def growth(self) -> float | None:
        """0.1 for a tenth more, -1 for all gone, and None where there was nothing before."""
        return self.difference / self.old if self.old else None


def compare_datasets(old: Path, new: Path, languages: Collection[str] | None = None) -> list[Change]:
    """The triples of each language and dataset that either folder of results has.

    Only `languages` count as new, if they are given, since a folder keeps those that are no longer asked for.
    """
    check_comparable(old, new)
    return changes(_triples(old, None), _triples(new, languages))


def check_comparable(old: Path, new: Path) -> None:
    """A comparison with nothing, or with the results themselves, would hide every loss."""
    if old.resolve() == new.resolve():
        raise DumpmillError(f"report.compare_with names {old}, which is this run's own results; name an earlier copy.")
    if not (finished(old / "wikipedia") or finished(old / "webarchives") or (old / "wikidata" / STATISTICS).exists()):
        raise DumpmillError(f"report.compare_with names {old}, which holds no finished results.")


def changes(old: Counts, new: Counts) -> list[Change]:
    return [Change(*key, old.get(key), new.get(key)) for key in sorted({*old, *new})]


def _triples(results: Path, languages: Collection[str] | None) -> Counts:
    return {
        (folder.name, dataset): triples
        for folder in finished(results / "wikipedia")
        if languages is None or folder.name in languages
        for dataset, triples in read_counts(folder / STATISTICS, "dataset", "triples").items()
    }
