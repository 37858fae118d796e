"""The words that each language's editors use: template names, their parameters and the like.

A language's tables are in `<code>.toml`. A long table may have a file of its own, `<code>/<table>.toml`.
"""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from dumpmill.wikipedia import sites

_FOLDER = Path(__file__).parent


@cache
def words(code: str) -> Mapping[str, Any]:
    """The common words merged with a language's. Pass `Site.language`; treat the result as read-only."""
    merged: dict[str, Any] = {}
    for path in _sources(code):
        merged = _merge(merged, _read(path))
    merged.pop("extends", None)
    return merged


def data_files(code: str) -> list[Path]:
    """The files that a wiki's words come from; all of them for a wiki whose language only its dump will tell."""
    return _sources(code) if sites.resolve(code) else sorted(_FOLDER.rglob("*.toml"))


def _sources(code: str) -> list[Path]:
    """The most general files first."""
    name = sites.resolve(code) or code
    own = [path for path in (_FOLDER / f"{name}.toml", *sorted((_FOLDER / name).glob("*.toml"))) if path.is_file()]
    if name == "common":
        return own
    return _sources(_read(own[0]).get("extends", "common") if own else "common") + own


@cache
def _read(path: Path) -> dict[str, Any]:
    content = tomllib.loads(path.read_text("utf-8-sig"))
    return content if path.parent == _FOLDER else {path.stem: content}


def _merge(general: Any, particular: Any) -> Any:
    """Tables merge key by key, lists are joined with the particular items first, and other values are replaced."""
    if isinstance(general, dict) and isinstance(particular, dict):
        return general | {key: _merge(general.get(key), value) for key, value in particular.items()}
    if isinstance(general, list) and isinstance(particular, list):
        return particular + [item for item in general if item not in particular]
    return particular
