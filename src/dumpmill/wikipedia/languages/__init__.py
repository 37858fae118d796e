"""The words that each language's editors use: template names, their parameters and the like."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

from dumpmill.wikipedia import sites

_FOLDER = Path(__file__).parent


@cache
def words(code: str) -> Mapping[str, Any]:
    """`common.toml` merged with a language's file. Pass `Site.language`; treat the result as read-only."""
    merged: dict[str, Any] = {}
    for path in _sources(code):
        merged = _merge(merged, _read(path))
    merged.pop("extends", None)
    return merged


def data_files(code: str) -> list[Path]:
    """The files that a wiki's words come from; all of them for a wiki whose language only its dump will tell."""
    return _sources(code) if sites.resolve(code) else sorted(_FOLDER.glob("*.toml"))


def _sources(code: str) -> list[Path]:
    path = _FOLDER / f"{sites.resolve(code) or code}.toml"
    if not path.is_file():
        return [_FOLDER / "common.toml"]
    return [*_sources(_read(path).get("extends", "")), path]


@cache
def _read(path: Path) -> dict[str, Any]:
    return tomllib.loads(path.read_text("utf-8-sig"))


def _merge(general: Any, particular: Any) -> Any:
    """Tables merge key by key, lists are joined with the particular items first, and other values are replaced."""
    if isinstance(general, dict) and isinstance(particular, dict):
        return general | {key: _merge(general.get(key), value) for key, value in particular.items()}
    if isinstance(general, list) and isinstance(particular, list):
        return particular + [item for item in general if item not in particular]
    return particular
