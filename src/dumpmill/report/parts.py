"""What the page is put together from. Every string in them is text, which the template escapes."""

import html
import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal, NamedTuple

Tone = Literal["", "good", "bad"]
Show = Callable[[Any], str]

_LONGEST_TEXT = 300
_LONGEST_LABEL = 32


class Figure(NamedTuple):
    label: str
    text: str
    tone: Tone = ""
    value: float | None = None
    """For sorting."""


class Row(NamedTuple):
    cells: Sequence[Figure]
    """Each is labelled with its column's style."""
    bar: int
    """Percent of the first cell's width."""


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[Figure]
    rows: Sequence[Row]
    note: str = ""
    shape: Literal["", "wide", "tall"] = ""


@dataclass(frozen=True)
class Chart:
    title: str
    traces: Sequence[dict[str, Any]]
    layout: dict[str, Any]
    """Both are Plotly's. Text from the data enters them through `label`."""
    height: int = 280
    note: str = ""
    shape: Literal["", "wide"] = ""
    least_width: int = 0
    """In less room, it scrolls."""


@dataclass(frozen=True)
class Panel:
    """One language or collection, which folds to its name and figures."""

    name: str
    figures: Sequence[Figure]
    cards: Sequence[Table | Chart]


@dataclass(frozen=True)
class Section:
    title: str
    figures: Sequence[Figure] = ()
    cards: Sequence[Table | Chart] = ()
    panels: Sequence[Panel] = ()
    note: str = ""
    headline: Sequence[Figure] = ()
    """What the top of the page says of it."""


def text(value: object) -> str:
    written = str(value)
    return written if len(written) <= _LONGEST_TEXT else f"{written[:_LONGEST_TEXT]}…"


def code(value: object) -> str:
    """The same as `text`, and set in a fixed width."""
    return text(value)


def prose(value: object) -> str:
    """The same as `text`, and given a line of its own on a narrow screen."""
    return text(value)


def label(value: object) -> str:
    """Plotly reads tags and entities in its strings."""
    written = str(value)
    half = _LONGEST_LABEL // 2
    return html.escape(written if len(written) <= _LONGEST_LABEL else f"{written[:half]}…{written[-half:]}", False)


def number(value: float) -> str:
    return f"{value:,.0f}"


def size(value: float) -> str:
    unit = min(5, (len(f"{value:.0f}") - 1) // 3)
    return f"{value / 1000**unit:.{min(unit, 1)}f} {('B', 'kB', 'MB', 'GB', 'TB', 'PB')[unit]}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.1f} min" if seconds < 6000 else f"{seconds / 3600:,.1f} h"


def percent(share: float) -> str:
    return "<0.1%" if 0 < share < 0.0005 else f"{share:.1%}"


def growth(share: float) -> str:
    if share == math.inf:
        return "new"
    if share >= 9:
        return f"×{share + 1:,.0f}"
    return f"{'+' if share > 0 else '−'}{percent(abs(share))}" if share else "0%"


def share(part: float, whole: float) -> float | None:
    return part / whole if whole else None


def figure(name: str, value: float | None, show: Show = number, alarming: bool = False) -> Figure:
    """With `alarming`, anything but zero stands out."""
    if value is None:
        return Figure(name, "–")
    if show is growth and value:
        return Figure(name, show(value), "good" if value > 0 else "bad", value)
    return Figure(name, show(value), "bad" if alarming and value else "", value)


def table(
    title: str,
    columns: Mapping[str, Show],
    rows: Iterable[Sequence[Any]],
    bar: int | None = None,
    note: str = "",
    shape: Literal["", "wide", "tall"] = "",
) -> Table:
    """`columns` says how each is shown, and `bar` which of them is also drawn behind the first."""
    styles = [show.__name__ if show in (text, code, prose) else "number" for show in columns.values()]
    shown, listed = list(zip(styles, columns.values(), strict=True)), list(rows)
    lengths = [0 if bar is None else abs(row[bar] or 0) for row in listed]
    longest = max(lengths, default=0) or 1
    made = [
        Row(
            [figure(style, cell, show) for (style, show), cell in zip(shown, row, strict=True)],
            round(100 * length / longest),
        )
        for row, length in zip(listed, lengths, strict=True)
    ]
    return Table(title, list(map(Figure, styles, columns)), made, note, shape)


def top_of(shown: int, total: int, file: str) -> str:
    return f"The top {shown} of {total:,} in {file}." if total > shown else ""
