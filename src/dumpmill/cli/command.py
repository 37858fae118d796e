"""Runs a function as a subcommand, with Typer reading its arguments."""

import sys
from collections.abc import Callable

import typer

from dumpmill.errors import DumpmillError


def run(function: Callable[..., None], arguments: list[str]) -> int:
    """The function has the subcommand's name, and its docstring is the help."""
    app = typer.Typer(
        add_completion=False, pretty_exceptions_enable=False, context_settings={"help_option_names": ["-h", "--help"]}
    )
    app.command()(function)
    try:
        app(arguments, prog_name=f"dumpmill {function.__name__}")
    except SystemExit as end:
        if not isinstance(end.code, int):
            raise
        return end.code
    except (DumpmillError, OSError) as error:
        print(error, file=sys.stderr)
        return 1
    return 0
