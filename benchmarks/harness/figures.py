"""Measured figures beside their goals."""

import math
from collections.abc import Sequence
from dataclasses import dataclass


@dataclass(frozen=True)
class Figure:
    """With neither bound it is only shown, as a peer's figure is. NaN stands for one that could not be taken."""

    name: str
    value: float
    unit: str = "×"
    at_most: float | None = None
    at_least: float | None = None

    @property
    def goal(self) -> str:
        bounds = (("≥", self.at_least), ("≤", self.at_most))
        return ", ".join(f"{sign} {bound:,g} {self.unit}" for sign, bound in bounds if bound is not None)

    @property
    def shown(self) -> str:
        return "" if math.isnan(self.value) else f"{self.value:,.{0 if self.value >= 100 else 2}f} {self.unit}"

    @property
    def verdict(self) -> str:
        if math.isnan(self.value):
            return "not measured"
        if not self.goal:
            return ""
        too_high = self.at_most is not None and self.value > self.at_most
        too_low = self.at_least is not None and self.value < self.at_least
        return "missed" if too_high or too_low else "met"


def ratio(part: float, whole: float) -> float:
    """NaN where taking start-up away has left nothing to compare."""
    return part / whole if part > 0 and whole > 0 else math.nan


@dataclass(frozen=True)
class Table:
    """Figures that belong in a grid."""

    header: Sequence[str]
    rows: Sequence[Sequence[str]]

    def markdown(self) -> str:
        rule = ["---", *["--:"] * (len(self.header) - 1)]
        return "".join(f"| {' | '.join(row)} |\n" for row in (self.header, rule, *self.rows))


def tabulate(results: Sequence[Figure | Table]) -> str:
    """A subject's results as Markdown: its tables, and one more of its figures."""
    figures = [each for each in results if isinstance(each, Figure)]
    rows = [(each.name, each.shown, each.goal, each.verdict.replace("missed", "**missed**")) for each in figures]
    tables = [each for each in results if isinstance(each, Table)]
    if rows:
        tables.append(Table(("Figure", "Measured", "Goal", "Result"), rows))
    return "\n".join(table.markdown() for table in tables)
