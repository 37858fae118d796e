"""`dumpmill status`."""

from pathlib import Path
from typing import Annotated

import typer

from dumpmill.cli.command import ConfigFile, run
from dumpmill.project import current_file, demanding, read_config, run_command

_FAILED, _UNFINISHED, _RUNNING = 1, 3, 4


def status(
    configfile: ConfigFile = None,
    details: Annotated[bool, typer.Option("--details", help="Also count by dataset, type and subset.")] = False,
) -> None:
    """Say what is done, missing or failed, and why. It changes nothing, and works while a run is going on.

    The exit status is 0 if all is done, 1 if something failed, 3 if something is left to do, and 4 during a run.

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
        raise typer.Exit(_RUNNING)
    if left := {standing.name: standing.state for standing in standings if standing.state != "done"}:
        command = run_command(file, *(["all", "release"] if "release" in left else []))
        print(f"A run does the rest, and keeps the shards that are finished: {command}")
        raise typer.Exit(_FAILED if "failed" in left.values() else _UNFINISHED)


def main(arguments: list[str]) -> int:
    return run(status, arguments)
