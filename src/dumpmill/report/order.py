"""What a report is to cover. Nothing here is slow to import, since every run plans its report."""

from dataclasses import dataclass
from pathlib import Path

from dumpmill import fingerprint
from dumpmill.engine import StepPlan
from dumpmill.engine.outcomes import Failure
from dumpmill.report.statistics import STATISTICS

REPORT = "report.html"
WIKIPEDIA, WEBARCHIVES, WIKIDATA = "wikipedia", "webarchives", "wikidata"


@dataclass(frozen=True)
class Order:
    results: Path
    languages: tuple[str, ...] = ()
    collections: tuple[str, ...] = ()
    wikidata: bool = False
    compare_with: Path | None = None
    failures: tuple[Failure, ...] = ()
    """Why the run is incomplete, if it is."""
    unmade: frozenset[Path] = frozenset()
    """The files that such a run did not get to. One that exists is from an earlier run."""

    @property
    def folders(self) -> list[Path]:
        """Of all that is asked for, below `results`."""
        folders = [Path(WIKIPEDIA, code) for code in self.languages]
        folders += [Path(WEBARCHIVES, name) for name in self.collections]
        return [*folders, Path(WIKIDATA)] if self.wikidata else folders

    @property
    def unfinished(self) -> list[Path]:
        markers = {folder: self.results / folder / STATISTICS for folder in self.folders}
        return [folder for folder, marker in markers.items() if marker in self.unmade or not marker.exists()]

    def finished(self, subject: str | None = None) -> list[Path]:
        unfinished = set(self.unfinished)
        wanted = (folder for folder in self.folders if subject in (None, folder.parts[0]))
        return [self.results / folder for folder in wanted if folder not in unfinished]


def plan_report(order: Order, work: str) -> StepPlan:
    package = Path(__file__).parent
    code = [fingerprint.of_content(path) for path in sorted([*package.glob("*.py"), *package.glob("assets/*.*")])]
    earlier = []
    if order.compare_with:
        patterns = (f"{folder}/{STATISTICS}" for folder in (f"{WIKIPEDIA}/*", f"{WEBARCHIVES}/*", WIKIDATA))
        earlier = sorted(path for pattern in patterns for path in order.compare_with.glob(pattern))
    stamps = [fingerprint.of_input(str(path)) for path in earlier]
    return StepPlan("report", f"{work}/report", fingerprint.key([*map(str, order.folders)], stamps, code))
