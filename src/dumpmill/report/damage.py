"""What a subject's errors.tsv lists, by cause."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path

from dumpmill.report.parts import Table, number, table, text
from dumpmill.report.statistics import read_rows

_ERRORS = "errors.tsv"
_MOST_CAUSES = 15
_MOST_GROUPED = 50_000
_PARTICULARS = re.compile(r"""\b b?(?:'.*'|".*") | \s(?:'.*'|".*") | \d[\d,]*""", re.VERBOSE)


def count_errors(folder: Path) -> int:
    return sum(1 for _ in read_rows(folder / _ERRORS))


def errors_table(folder: Path, title: str = "Skipped input") -> Table:
    counts, examples = Counter[str](), dict[str, dict[str, str]]()
    for row in islice(read_rows(folder / _ERRORS), _MOST_GROUPED):
        kind = _PARTICULARS.sub("", text(row["cause"]))
        counts[kind] += 1
        examples.setdefault(kind, row)
    rows = [
        (f"{row['what']}: {row['cause']}", count, row["file"].rpartition("/")[2], int(row["offset"]))
        for kind, count in counts.most_common(_MOST_CAUSES)
        for row in [examples[kind]]
    ]
    counted = f"the first {_MOST_GROUPED:,} rows of " if counts.total() == _MOST_GROUPED else ""
    note = f"The first example of each common cause in {counted}{_ERRORS}." if rows else ""
    return table(title, {"Cause": text, "Cases": number, "File": text, "Byte": number}, rows, 1, note, "wide")
