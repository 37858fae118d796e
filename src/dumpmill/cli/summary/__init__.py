"""`dumpmill summary`. It reads only the statistics that a run left, never the datasets."""

from pathlib import Path
from typing import Annotated

import typer
from rich.console import Console

from dumpmill.cli.command import run
from dumpmill.cli.summary import webarchives, wikidata, wikipedia
from dumpmill.errors import DumpmillError

# A subject's folder under the results, and the function that yields its tables.
SUBJECTS = {
    "wikipedia": wikipedia.tables,
    "webarchives": webarchives.tables,
    "wikidata": wikidata.tables,
}


def summary(results: Annotated[Path, typer.Argument(help="The folder of results.")] = Path("results")) -> None:
    """Show where the results are and what is in them.

    Example: dumpmill summary demo/local/results
    """
    tables = [table for name, tables_of in SUBJECTS.items() for table in tables_of(results / name)]
    if not tables:
        raise DumpmillError(f"There are no finished results in {results.absolute()}.")
    console = Console(markup=False, emoji=False, highlight=False)
    for table in tables:
        console.print("", table)
    console.print(f"\nThe results are in {results.absolute()}", soft_wrap=True)


def main(arguments: list[str]) -> int:
    return run(summary, arguments)
