"""The reasons to refuse a release."""

from collections.abc import Collection, Iterable, Mapping, Sequence

from dumpmill.errors import DumpmillError
from dumpmill.rdf.formats import has_quads
from dumpmill.release.order import Order
from dumpmill.report.comparison import Change, compare_datasets
from dumpmill.report.statistics import STATISTICS

_NAMED = 5


def refusal(reason: str) -> DumpmillError:
    return DumpmillError(f"No release was made, because {reason}.")


def missing(languages: Collection[str], whose: str = "") -> DumpmillError:
    return refusal(f"{_some(sorted(languages))} {'is' if len(languages) == 1 else 'are'} missing{whose}")


def check_settings(order: Order, formats: Mapping[str, Iterable[str]]) -> None:
    """What shows before any dump is read. `formats` has those that each language is extracted in."""
    if not order.datasets:
        raise refusal("it holds Wikipedia's datasets, and the configuration has no section wikipedia")
    lacking = [code for code, own in formats.items() if not any(map(has_quads, own))]
    if lacking and any(map(has_quads, order.section.formats)):
        raise refusal(f"release.formats has quads, and wikipedia.formats has none for {_some(lacking)}")
    earlier = _guarded(order)
    whose = f", unlike in {order.compare_with}; if that is meant, say so in release.may_shrink"
    if languages := {change.group for change in earlier} - order.datasets.keys():
        raise missing(languages, whose)
    dropped = [change for change in earlier if change.old and change.name not in order.datasets[change.group]]
    if dropped and order.section.max_shrink_percent < 100:
        raise missing([f"{change.group}/{change.name}" for change in dropped], whose)


def check_results(order: Order) -> None:
    if languages := [code for code in order.datasets if not (order.language_folder(code) / STATISTICS).exists()]:
        raise missing(languages)
    limit = order.section.max_shrink_percent
    shrunk = [change for change in _guarded(order) if -100 * change.difference > limit * (change.old or 0)]
    if shrunk:
        losses = [
            f"{change.group}/{change.name} (triples: from {change.old:,} to {change.new or 0:,})"
            for change in sorted(shrunk, key=lambda change: change.difference)
        ]
        raise refusal(
            f"{_some(losses)} shrank by more than {limit:g}% against {order.compare_with}; "
            "if that is meant, say so in release.may_shrink"
        )


def _guarded(order: Order) -> list[Change]:
    """The earlier results' datasets that must not shrink."""
    if not order.compare_with:
        return []
    exempt = set(order.section.may_shrink or ())
    return [
        change
        for change in compare_datasets(order.compare_with, order.results, order.datasets)
        if change.old is not None and not exempt & {change.group, change.name, f"{change.group}/{change.name}"}
    ]


def _some(names: Sequence[str]) -> str:
    *first, last = names if len(names) <= _NAMED else [*names[: _NAMED - 1], f"{len(names) - _NAMED + 1} more"]
    return f"{', '.join(first)} and {last}" if first else last
