"""Wikidata's entities."""

from collections.abc import Iterator
from os import fspath
from typing import Any

from dumpmill.api import Location
from dumpmill.wikidata.dump import entities


def read_entities(dump: Location, limit: int | None = None) -> Iterator[dict[str, Any]]:
    """The entities of a JSON dump, in order and as the file has them. Damage raises `BadInput`."""
    return entities.read_entities(fspath(dump), limit)
