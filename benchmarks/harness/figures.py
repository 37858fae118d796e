"""Measured figures beside their goals."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from rich import box
from rich.table import Column, Table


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


def tabulate(figures: Iterable[tuple[str, Figure]]) -> Table:
    """One table of each subject's figures."""
    numbers = (Column(name, justify="right", no_wrap=True) for name in ("measured", "goal"))
    table = Table("subject", "figure", *numbers, Column("result", no_wrap=True), box=box.SIMPLE_HEAD, show_edge=False)
    for subject, figure in figures:
        table.add_row(subject, figure.name, figure.shown, figure.goal, figure.verdict)
    return table
