"""Wiki names, and the ready-made sets of languages."""

import tomllib
from collections.abc import Container, Iterable
from functools import cache
from itertools import chain
from pathlib import Path

from dumpmill.errors import DumpmillError
from dumpmill.wikipedia import sites


def expand_sets(names: Iterable[str], own: Container[str] = ()) -> list[str]:
    """Each wiki once, under the name that was written for it. `own` holds those that the user has given to dumps."""
    listed = {name: None if name in own else sets().get(name) for name in names}
    written: dict[str, str] = {}
    for name in (name for name, members in listed.items() if not members):
        earlier = written.setdefault(wiki_of(name), name)
        if earlier != name and earlier not in own and name not in own:
            raise DumpmillError(
                f"In the configuration, wikipedia.languages has {earlier} and {name}, which are one wiki; keep either."
            )
    codes = ([written.get(code, code) for code in members] if members else [name] for name, members in listed.items())
    return list(dict.fromkeys(chain.from_iterable(codes)))


@cache
def sets() -> dict[str, list[str]]:
    table = tomllib.loads(Path(__file__).with_name("sets.toml").read_text("utf-8"))
    named = {name: codes.split() for name, codes in table.items()}
    left_out = {"commons", *named.pop("closed")}
    return named | {"all": [code for code in sites.codes() if code not in left_out]}


def database_of(code: str) -> str:
    """A Wikipedia that is younger than the built-in facts follows the usual rule."""
    wiki = wiki_of(code)
    return sites.facts(wiki).database if wiki in sites.codes() else f"{wiki.replace('-', '_')}wiki"


def wiki_of(name: str) -> str:
    """The dump site writes underscores for hyphens, so both lead to the same files."""
    code = name.replace("_", "-")
    return sites.resolve(code) or code
