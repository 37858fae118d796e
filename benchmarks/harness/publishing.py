"""Putting a subject's latest table and plots into the manual."""

import shutil
from pathlib import Path


def publish(subject: str, results: Path, docs: Path) -> None:
    page = docs / "performance.md"
    opening, closing = f"<!-- measured: {subject} -->\n", "<!-- end -->"
    before, rest = page.read_text("utf-8").split(opening)
    table = (results / f"{subject}.md").read_text("utf-8")
    page.write_text(before + opening + table + rest[rest.index(closing) :], "utf-8")
    (docs / "plots").mkdir(exist_ok=True)
    for plot in results.glob(f"{subject}-*.svg"):
        shutil.copy(plot, docs / "plots")
