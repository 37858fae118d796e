"""Counting what a scope holds, and how unevenly."""

from collections import Counter
from functools import cached_property
from typing import Any

import numpy as np

from dumpmill.wikidata.outputs.totals import HEAVIEST_KEPT, heaviest
from dumpmill.wikidata.shredding.batch import Batch
from dumpmill.wikidata.shredding.memory import Mask, Numbers


class Sizes:
    """What all scopes count in a batch."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self.statements = np.bincount(batch.statement_line, minlength=len(batch))
        self.references = np.bincount(batch.statement_line[batch.references.parent], minlength=len(batch))
        self.citations = np.bincount(batch.references.parent, minlength=len(batch.statements))

    @cached_property
    def types(self) -> tuple[list[str], Numbers]:
        """The distinct ones, and each line's place among them."""
        return self.batch.types.apply(lambda name: f"entities of type {name.decode()}", "entities of type unknown")

    @cached_property
    def datatypes(self) -> tuple[list[str], Numbers, Numbers]:
        """The distinct ones, and the place among them and the line of each snak that has one."""
        rows, datatypes = self.batch.snaks.listed("datatype")
        return *datatypes.apply(bytes.decode, ""), self.batch.snak_line[rows]


class Statistics:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self._datatypes: Counter[str] = Counter()
        self._statements: Counter[str] = Counter()
        self._references: Counter[str] = Counter()
        self._heaviest: list[list[Any]] = []

    def add(self, sizes: Sizes, lines: Mask) -> None:
        batch, statements = sizes.batch, sizes.statements[lines]
        self.counts["entities"] += len(statements)
        self.counts["statements"] += int(statements.sum())
        self.counts["references"] += int(sizes.references[lines].sum())
        self.counts["JSON bytes"] += int(batch.lines.lengths[lines].sum())
        names, places = sizes.types
        _add(self.counts, names, np.bincount(places[lines], minlength=len(names)))
        names, places, owners = sizes.datatypes
        _add(self._datatypes, names, np.bincount(places[lines[owners]], minlength=len(names)))
        _add_histogram(self._statements, statements)
        _add_histogram(self._references, sizes.citations[lines[batch.statement_line]])

        least = self._heaviest[-1][1] if len(self._heaviest) == HEAVIEST_KEPT else -1
        rows = np.flatnonzero(lines & (sizes.statements > least))
        rows = rows[np.argsort(-sizes.statements[rows], kind="stable")[:HEAVIEST_KEPT]]
        figures = (column[rows].tolist() for column in (sizes.statements, sizes.references, batch.lines.lengths))
        self._heaviest = heaviest([*self._heaviest, *map(list, zip(batch.ids[rows].strings(), *figures, strict=True))])

    def result(self) -> dict[str, Any]:
        return {
            "counts": self.counts,
            "datatypes": self._datatypes,
            "statements per entity": self._statements,
            "references per statement": self._references,
            "heaviest": self._heaviest,
        }


def _add(counter: Counter[str], names: list[str], counts: Numbers) -> None:
    for name, count in zip(names, counts.tolist(), strict=True):
        if count:
            counter[name] += count


def _add_histogram(counter: Counter[str], values: Numbers) -> None:
    counts = np.bincount(values)
    found = np.flatnonzero(counts)
    _add(counter, list(map(str, found.tolist())), counts[found])
