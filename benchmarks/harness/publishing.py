"""Putting a subject's latest table and plots into the manual."""

import shutil
from pathlib import Path

from benchmarks.harness.usage import BenchmarkError

_CLOSING = "<!-- end -->"


def publish(subject: str, results: Path, docs: Path) -> None:
    """The table replaces what stands between the subject's marks. A page without them gets them at its end."""
    page, opening = docs / "performance.md", f"<!-- measured: {subject} -->\n"
    before, found, rest = page.read_text("utf-8").partition(opening)
    if not found:
        before, rest = f"{before}\n", f"{_CLOSING}\n"
    old, closed, after = rest.partition(_CLOSING)
    if not closed or "<!-- measured:" in old:
        raise BenchmarkError(f"{page} has no {_CLOSING} after {opening.strip()}; the table is in {results}.")
    page.write_text(before + opening + (results / f"{subject}.md").read_text("utf-8") + closed + after, "utf-8")
    (docs / "plots").mkdir(exist_ok=True)
    for plot in plots_of(subject, results):
        shutil.copy(plot, docs / "plots")


def plots_of(subject: str, results: Path) -> list[Path]:
    return sorted(results.glob(f"{subject}-*.svg"))
