"""The `dumpmill` command. It imports nothing of weight until it knows the subcommand."""

import sys
from collections.abc import Sequence
from importlib import import_module

# Each name is a module of this package with a function `main(arguments)`, which returns the exit status.
COMMANDS = {
    "bzip2": "Compress exactly as bzip2 does, or decompress, on all cores or on Spark.",
    "describe": "Show the count, mean and quartiles of the columns of a large CSV or Parquet file.",
    "spark": "Start or stop a Spark cluster on this machine.",
    "summary": "Show where the results are and what is in them.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in COMMANDS:
        status: int = import_module(f"{__name__}.{name}").main(rest)
        return status
    from dumpmill.cli.usage import explain

    return explain(name, COMMANDS)
