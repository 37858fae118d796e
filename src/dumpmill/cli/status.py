"""`dumpmill status`."""

from pathlib import Path
from typing import Annotated

import typer

from dumpmill.cli.command import ConfigFile, run
from dumpmill.project import LAST_RUN, current_file, demanding, read_config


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
    from dumpmill.cli.jobs import Job, read_agenda
    from dumpmill.cli.standing import Board
    from dumpmill.cli.summary.overview import print_details, print_overview
    from dumpmill.engine.runs import is_running

    file: Path = configfile or current_file()
    config = demanding(given := read_config(file))
    live = is_running(config)
    if live:
        jobs = read_agenda(config)
    else:
        from dumpmill.cli.calling import planned_jobs

        jobs = planned_jobs(given)
    standings = Board(config, jobs, of_run=live).standings(live)
    if not live:  # a release is no part of the default target, and a refusal leaves the earlier one in place
        release = Job("", "release", f"{config.local_work}/logs/release.log", due=True, missing=[], changed=False)
        standings += (each for each in Board(config, [release], of_run=True).standings(live) if each.state == "failed")
    print(f"Configuration: {file}")
    if details:
        print_details(config, standings)
    print_overview(config, standings, causes=True)
    if live:
        print("A run is going on.")
    elif any(standing.state != "done" for standing in standings):
        which = "Typing the latest run's command again" if file == LAST_RUN else "The next run"
        print(f"{which} does the rest, and keeps the shards that are finished.")


def main(arguments: list[str]) -> int:
    return run(status, arguments)
