"""A row for each language, collection or other unit of work, and the subjects' own tables."""

from collections.abc import Sequence
from pathlib import Path

from rich import box, filesize
from rich.console import Console
from rich.table import Column, Table
from rich.text import Text

from dumpmill.cli.standing import Standing
from dumpmill.cli.summary import webarchives, wikidata, wikipedia
from dumpmill.config import Config
from dumpmill.report.statistics import STATISTICS, read_rows
from dumpmill.terminal import counted

STYLES = {
    "done": "green",
    "running": "cyan",
    "waiting": "dim",
    "failed": "red",
    "stopped": "yellow",
    "missing": "yellow",
    "outdated": "yellow",
}
_SUBJECTS = {"wikipedia": wikipedia, "webarchives": webarchives, "wikidata": wikidata}
# A log or a pipe has no right margin, and a row that is not wrapped can be searched.
_UNBOUNDED = 10_000


def print_details(config: Config, standings: Sequence[Standing]) -> None:
    for name, subject in _SUBJECTS.items():
        own = [each for each in standings if each.name.partition("/")[0] == name and _has_statistics(config, each)]
        for table in subject.tables([Path(config.results, each.name) for each in own]) if own else ():
            _console().print("", table)


def print_overview(config: Config, standings: Sequence[Standing], causes: bool) -> None:
    """With `causes`, it is followed by why jobs failed, and where their logs are."""
    columns = (
        Column("result", overflow="fold"),
        "state",
        Column("size", justify="right"),
        Column("detail", overflow="fold"),
    )
    table = Table(*columns, box=box.SIMPLE_HEAD, show_edge=False)
    unfinished = any(each.is_unit and each.state != "done" for each in standings)
    stored = {each.name: _size(Path(config.results, each.name)) for each in standings if _is_finished_unit(each)}
    for each in standings:
        if unfinished and not (each.is_unit or each.steps):
            continue  # that it has yet to run goes without saying
        state = Text(each.state, STYLES[each.state])
        if each.state != "done":
            table.add_row(each.name, state, "", f"in {each.steps[0]}" if each.state == "failed" else each.why)
        elif size := stored.get(each.name):
            table.add_row(each.name, state, filesize.decimal(size), _headline(config, each))
        elif each.is_unit:
            table.add_row(each.name, state, "", "the target stops before its results")
    lines = [f"Warning for {each.name}: {said}\n  Log: {log}" for each in standings for said, log in each.warnings]
    if causes:
        lines += [
            f"{each.name} failed in {each.why}\n  Log: {each.log}" for each in standings if each.state == "failed"
        ]
    results = Path(config.results).absolute()
    if any(stored.values()):
        lines.append(f"The results are in {results}")
    if any(each.name == "release" and each.state == "done" for each in standings):
        lines.append(f"The release is in {results / 'release'}")
    if (report := results / "report.html").exists():
        lines.append(f"The report is {report}")
    console = _console()
    console.print(*(["", table] if table.row_count else []))
    console.print("", *lines, sep="\n", soft_wrap=True)


def _headline(config: Config, standing: Standing) -> str:
    if not _has_statistics(config, standing):
        return ""
    folder = Path(config.results, standing.name)
    headline: str = _SUBJECTS[standing.name.partition("/")[0]].headline(folder)
    errors = sum(1 for _ in read_rows(folder / "errors.tsv"))
    return f"{headline}; {counted(errors, 'error')} in errors.tsv" if errors else headline


def _is_finished_unit(standing: Standing) -> bool:
    return standing.is_unit and standing.state == "done"


def _has_statistics(config: Config, standing: Standing) -> bool:
    return _is_finished_unit(standing) and Path(config.results, standing.name, STATISTICS).exists()


def _size(place: Path) -> int:
    files = place.rglob("*") if place.is_dir() else [place.with_name(f"{place.name}.bz2")]
    return sum(path.stat().st_size for path in files if path.is_file())


def _console() -> Console:
    console = Console(markup=False, emoji=False, highlight=False)
    if not console.is_terminal:
        console.width = _UNBOUNDED
    return console
