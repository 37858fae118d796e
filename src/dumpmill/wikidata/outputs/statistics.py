"""Counting what a scope holds, and how unevenly."""

from collections import Counter
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import numpy as np

from dumpmill.wikidata.outputs.totals import DISTRIBUTED, HEAVIEST_KEPT, heaviest
from dumpmill.wikidata.shredding.batch import Batch
from dumpmill.wikidata.shredding.kernels import tally
from dumpmill.wikidata.shredding.memory import Mask, Numbers


class Spread:
    """Numbers of which each line has any, in the order of the lines."""

    def __init__(self, values: Numbers, lines: Numbers, line_count: int, names: Sequence[str] = ()) -> None:
        """With `names`, the numbers are places among those."""
        self._values, self._bounds = values, np.searchsorted(lines, np.arange(line_count + 1))
        self._names: Sequence[str | int] = names or range(values.max(initial=0) + 1)

    def add_to(self, counter: Counter[Any], lines: Numbers) -> None:
        counts = np.zeros(len(self._names), np.int64)
        tally(self._values, self._bounds, lines, counts)
        found = counts.nonzero()[0]
        for place, count in zip(found.tolist(), counts[found].tolist(), strict=True):
            counter[self._names[place]] += count


class Sizes:
    """What all scopes count in a batch. It is worked out once, and only if one of them has any of its lines."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch

    @cached_property
    def figures(self) -> Numbers:
        """Each line's statements, references and bytes."""
        batch = self.batch
        owners = batch.statement_line, batch.statement_line[batch.references.parent]
        return np.column_stack([*(np.bincount(lines, minlength=len(batch)) for lines in owners), batch.lines.lengths])

    @cached_property
    def spreads(self) -> dict[str, Spread]:
        batch, count = self.batch, len(self.batch)
        types, of_lines = batch.types.apply(
            lambda name: f"entities of type {name.decode()}", "entities of type unknown"
        )
        snaks, given = batch.snaks.listed("datatype")
        datatypes, of_snaks = given.apply(bytes.decode, "")
        citations = np.bincount(batch.references.parent, minlength=len(batch.statements))
        return {
            "counts": Spread(of_lines, np.arange(count), count, types),
            "datatypes": Spread(of_snaks, batch.snak_line[snaks], count, datatypes),
            "statements per entity": Spread(self.figures[:, 0].copy(), np.arange(count), count),
            "references per statement": Spread(citations, batch.statement_line, count),
        }


class Statistics:
    def __init__(self) -> None:
        self._counters: dict[str, Counter[Any]] = {name: Counter() for name in ("counts", "datatypes", *DISTRIBUTED)}
        self.counts: Counter[str] = self._counters["counts"]
        self._heaviest: list[list[Any]] = []

    def add(self, sizes: Sizes, chosen: Mask) -> None:
        lines = chosen.nonzero()[0]
        figures = sizes.figures[lines]
        self.counts["entities"] += len(lines)
        for name, total in zip(("statements", "references", "JSON bytes"), figures.sum(axis=0).tolist(), strict=True):
            self.counts[name] += total
        for name, spread in sizes.spreads.items():
            spread.add_to(self._counters[name], lines)

        least = self._heaviest[-1][1] if len(self._heaviest) == HEAVIEST_KEPT else -1
        if len(rows := (figures[:, 0] > least).nonzero()[0]):
            rows = rows[np.argsort(-figures[rows, 0], kind="stable")[:HEAVIEST_KEPT]]
            found = zip(sizes.batch.ids[lines[rows]].strings(), figures[rows].tolist(), strict=True)
            self._heaviest = heaviest([*self._heaviest, *([id, *row] for id, row in found)])

    def result(self) -> dict[str, Any]:
        counters = {name: {str(key): count for key, count in each.items()} for name, each in self._counters.items()}
        return counters | {"heaviest": self._heaviest}
