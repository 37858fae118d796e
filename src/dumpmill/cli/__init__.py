"""The `dumpmill` command. It imports nothing of weight until it knows the subcommand."""

import io
import sys
from collections.abc import Sequence
from importlib import import_module

# Each name is a module of this package with a function `main(arguments)`, which returns the exit status.
COMMANDS = {
    "run": "Turn dumps into results: the files that you name, or what this folder's configuration asks for.",
    "status": "Say what is done, missing or failed, and why.",
    "init": "Write a commented configuration and editable profiles into a folder.",
    "dag": "Draw the jobs or the rules of the workflow.",
    "page": "Print one page's triples, explain its mappings, or try an edit.",
    "bzip2": "Compress exactly as bzip2 does, or decompress, on all cores or on Spark.",
    "describe": "Show the count, mean and quartiles of the columns of a large CSV or Parquet file.",
    "query": "Ask the results a question, in SPARQL or SQL.",
    "spark": "Start or stop a Spark cluster on this machine.",
}


def main(arguments: Sequence[str] | None = None) -> int:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", errors="surrogateescape")  # a locale may lack the data's letters
    name, *rest = (sys.argv[1:] if arguments is None else arguments) or ["--help"]
    if name in COMMANDS:
        status: int = import_module(f"{__name__}.{name}").main(rest)
        return status
    from dumpmill.cli.usage import explain

    return explain(name, COMMANDS)
