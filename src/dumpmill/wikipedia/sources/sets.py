"""Wiki names, and the ready-made sets of languages."""

import tomllib
from collections.abc import Container, Iterable
from functools import cache
from pathlib import Path

from dumpmill.wikipedia import sites


def expand_sets(names: Iterable[str], own: Container[str] = ()) -> list[str]:
    """`own` holds the names that the user has given to wikis."""
    return list(dict.fromkeys(code for name in names for code in ([name] if name in own else sets().get(name, [name]))))


@cache
def sets() -> dict[str, list[str]]:
    table = tomllib.loads(Path(__file__).with_name("sets.toml").read_text("utf-8"))
    named = {name: codes.split() for name, codes in table.items()}
    left_out = {"commons", *named.pop("closed")}
    return named | {"all": [code for code in sites.codes() if code not in left_out]}


def database_of(code: str) -> str:
    """A Wikipedia that is younger than the built-in facts follows the usual rule."""
    known = sites.resolve(code)
    return sites.facts(known).database if known else f"{code.replace('-', '_')}wiki"
