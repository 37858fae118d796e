"""Runs a function as a subcommand, with Typer reading its arguments."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from dumpmill.errors import DumpmillError

ConfigFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="In place of this folder's configuration, or its latest run's.")
]


def run(function: Callable[..., None], arguments: list[str], passed_on: Sequence[str] = ()) -> int:
    """The function has the subcommand's name, and its docstring is the help. `passed_on` is its context's object."""
    app = typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.command()(function)
    try:
        app(arguments, prog_name=f"dumpmill {function.__name__}", obj=passed_on)
    except SystemExit as end:
        if not isinstance(end.code, int):
            raise
        return end.code
    except DumpmillError as error:
        print(error, file=sys.stderr)
        return 1
    except OSError as error:
        print(f"{error.filename}: {error.strerror}." if error.filename else error, file=sys.stderr)
        return 1
    return 0
