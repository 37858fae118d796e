"""The report's section on Wikidata."""

import math
from bisect import bisect_left
from collections.abc import Mapping
from itertools import accumulate, islice
from pathlib import Path
from typing import Any

from dumpmill.report.damage import errors_table
from dumpmill.report.parts import Chart, Section, Table, figure, label, number, percent, share, size, table, text
from dumpmill.report.statistics import read_rows, read_subsets

_DUMP = "(dump)"
_TOP = 10
_MOST_CURVES = 8
_TICKS = [digit * 10**power for power in range(6) for digit in (1, 3)]
_SHARES = [digit * 10**power for power in range(4) for digit in (1, 2, 5)]
_MEASURES = ("statements", "references", "truthy triples", "full triples")

Histogram = dict[int, int]
"""How often each value occurs, by rising value."""


def wikidata_section(folder: Path) -> Section:
    subsets = read_subsets(folder)
    read, errors = subsets[_DUMP]["entities read"], subsets[_DUMP]["errors"]
    distributions: dict[str, dict[str, Histogram]] = {}
    for row in read_rows(folder / "distributions.tsv"):
        distributions.setdefault(row["measure"], {}).setdefault(row["subset"], {})[int(row["value"])] = int(
            row["count"]
        )
    cards: list[Table | Chart] = [_subsets(subsets, read), *(_skew(*each) for each in distributions.items())]
    if statements := distributions.get("statements per entity"):
        cards += _quantiles(statements), _heaviest(folder)
    if errors:
        cards.append(errors_table(folder))
    return Section("Wikidata", cards=cards, headline=[figure("Wikidata entities read", read)])


def _subsets(subsets: Mapping[str, Mapping[str, int]], read: int) -> Table:
    measures = [measure for measure in _MEASURES if any(measure in counts for counts in subsets.values())]
    columns: dict[str, Any] = {"Subset": text, "Entities": number, "Of those read": percent}
    columns |= {measure.capitalize(): number for measure in measures} | {"JSON": size}
    rows = [
        (name, entities, share(entities, read), *map(counts.get, (*measures, "JSON bytes")))
        for name, counts in subsets.items()
        for entities in [counts.get("entities", read)]
    ]
    return table("Subsets", columns, rows, 1, shape="wide")


def _skew(measure: str, histograms: Mapping[str, Histogram]) -> Chart:
    traces: list[dict[str, Any]] = []
    for name, histogram in islice(histograms.items(), _MOST_CURVES):
        total = remaining = sum(histogram.values())
        points = {}
        for value, count in histogram.items():
            if value:  # a logarithmic axis has no zero, and no room for every large value
                points[round(20 * math.log(value))] = value, float(f"{remaining / total:.3g}")
            remaining -= count
        traces.append(
            {
                "name": label(name),
                "x": [value for value, _ in points.values()],
                "y": [at_least for _, at_least in points.values()],
                "mode": "lines+markers",
                "marker": {"size": 4},
                "line": {"shape": "vh", "width": 1.5},
                "hovertemplate": "%{y:.3p} have %{x:,} or more",
            }
        )
    counted = measure.partition(" per ")[0]
    rarest = min((each for trace in traces for each in trace["y"]), default=1)
    shares = [1 / tick for tick in (_SHARES if rarest > 0.001 else (10**power for power in range(10)))]
    title = {"text": "have at least so many", "standoff": 12}
    values = [each for trace in traces for each in trace["x"]] or [1]
    # A narrow range may hold one of the ticks, or none.
    ticks = _TICKS if max(values) >= 10 * min(values) else sorted(set(values))[:: 1 + len(set(values)) // 6]
    layout = {
        "xaxis": {"type": "log", "tickvals": ticks, "title": {"text": counted}},
        "yaxis": {"type": "log", "tickvals": shares, "tickformat": "~p", "title": title},
        "showlegend": True,
    }
    return Chart(measure.capitalize(), traces, layout, 300)


def _quantiles(histograms: Mapping[str, Histogram]) -> Table:
    rows = []
    for name, histogram in histograms.items():
        values, reached = list(histogram), list(accumulate(histogram.values()))
        quantiles = [values[bisect_left(reached, reached[-1] * part)] for part in (0.5, 0.99, 1)]
        in_top = (
            min(count, max(0, end - reached[-1] * 0.99)) for count, end in zip(histogram.values(), reached, strict=True)
        )
        held = sum(value * count for value, count in zip(values, in_top, strict=True))
        total = sum(value * count for value, count in histogram.items())
        rows.append((name, *quantiles, share(held, total) if reached[-1] >= 100 else None))
    columns = {"Subset": text, "Median": number, "99%": number, "Most": number, "Top 1% hold": percent}
    return table("Skew of statements per entity", columns, rows)


def _heaviest(folder: Path) -> Table:
    found = {
        row["entity"]: (row["entity"], int(row["statements"]), int(row["references"]), int(row["bytes"]))
        for row in read_rows(folder / "heaviest.tsv")
    }
    columns = {"Entity": text, "Statements": number, "References": number, "JSON": size}
    return table("Heaviest entities", columns, sorted(found.values(), key=lambda row: -row[1])[:_TOP], 1)
