"""What `dumpmill` says when it is given no subcommand."""

import sys
from collections.abc import Mapping
from difflib import get_close_matches

from dumpmill import __version__

_ELSEWHERE = {
    "release": "it is a target, as in dumpmill run -- release.",
    "report": "every dumpmill run ends with results/report.html.",
}


def explain(word: str, commands: Mapping[str, str]) -> int:
    if word in ("-h", "--help", "help"):
        print(_help(commands))
        return 0
    if word == "--version":
        print("dumpmill", __version__)
        return 0
    nearest = get_close_matches(word, [*commands, "--help", "--version"], n=1)
    advice = f"did you mean {nearest[0]}?" if nearest else "dumpmill --help lists them."
    print(f"dumpmill has no command {word}; {_ELSEWHERE.get(word, advice)}", file=sys.stderr)
    return 2


def _help(commands: Mapping[str, str]) -> str:
    listed = "\n".join(f"  {name:<10} {purpose}" for name, purpose in commands.items())
    return f"""\
Usage: dumpmill COMMAND [ARGUMENTS]

Turn the big public dumps into data people can use.

Commands:
{listed}

Options:
  --version  Show the version.
  --help     Show this text, or a command's own after its name.

Examples:
  dumpmill run --language simple
  dumpmill run enwiki.xml.bz2 crawl/*.warc.gz
  dumpmill run latest-all.json.gz --where P31:Q5
  dumpmill init my-project"""
