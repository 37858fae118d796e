"""`dumpmill status`."""

from pathlib import Path
from typing import Annotated

import typer

from dumpmill.cli.command import ConfigFile, run
from dumpmill.cli.project import current_file, read_config


def status(
    configfile: ConfigFile = None,
    details: Annotated[bool, typer.Option("--details", help="Also count by dataset, type and subset.")] = False,
) -> None:
    """Say what is done, missing or failed, and why. It changes nothing, and works while a run is going on.

    \b
    Examples:
      dumpmill status
      dumpmill status --details --configfile other.yaml
    """
    # Imported here, so that --help starts quickly.
    from dumpmill.cli.jobs import is_running, jobs_of, read_agenda
    from dumpmill.cli.standing import Board
    from dumpmill.cli.summary.overview import print_details, print_overview
    from dumpmill.config import validate

    file: Path = configfile or current_file()
    config = validate(given := read_config(file))
    live = is_running(config)
    if live:
        jobs = read_agenda(config)
    else:
        from dumpmill.cli.calling import planned

        with planned(given) as dag:
            jobs = jobs_of(dag)
    standings = Board(config, jobs, of_run=live).standings(live)
    print(f"Configuration: {file}")
    if details:
        print_details(config, standings)
    print_overview(config, standings, causes=True)
    if live:
        print("A run is going on.")
    elif any(standing.state != "done" for standing in standings):
        print("A run does the rest, and keeps what has finished.")


def main(arguments: list[str]) -> int:
    return run(status, arguments)
