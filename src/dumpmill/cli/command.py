"""Runs a function as a subcommand, with Typer reading its arguments."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated

import typer

from dumpmill.errors import DumpmillError
from dumpmill.terminal import visible
from dumpmill.web.addresses import without_secrets

ConfigFile = Annotated[
    Path | None, typer.Option(metavar="FILE", help="In place of this folder's configuration, or its latest run's.")
]


def words(given: Sequence[str] | None) -> list[str]:
    """The names of an option that may be repeated, and may list several as in en,de."""
    return ",".join(given or ()).replace(",", " ").split()


def run(function: Callable[..., None], arguments: list[str], passed_on: Sequence[str] = ()) -> int:
    """The function has the subcommand's name, and its docstring is the help. `passed_on` is its context's object."""
    app = typer.Typer(
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,  # Rich's help would double the time to start
        context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 120},
    )
    app.command()(function)
    try:
        app(arguments, prog_name=f"dumpmill {function.__name__}", obj=passed_on)
    except SystemExit as end:
        if not isinstance(end.code, int):
            raise
        return end.code
    except DumpmillError as error:
        return _failed(str(error))
    except UnicodeEncodeError as error:  # of a name that Python could not decode, or cannot give to the system
        encoding = sys.getfilesystemencoding()
        remedy = "type or rename it in that" if encoding == "utf-8" else "set LC_ALL=C.UTF-8"
        near = error.object[max(0, error.start - 20) : error.end + 20]
        return _failed(f"{near!a} is no text in this locale's encoding, {encoding}; {remedy}.")
    except OSError as error:
        return _failed(f"{error.filename}: {error.strerror}." if error.filename else str(error))
    return 0


def _failed(sentence: str) -> int:
    """It may quote the data, or a URL."""
    print(visible(without_secrets(sentence)), file=sys.stderr)
    return 1
