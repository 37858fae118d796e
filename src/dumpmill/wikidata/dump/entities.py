"""A dump's entities one by one, for callers that want no workflow."""

from collections.abc import Iterator
from typing import Any

import orjson

from dumpmill.compression import spans
from dumpmill.wikidata.dump.documents import read_whole
from dumpmill.wikidata.dump.reading import Reading


def read_entities(location: str, limit: int | None = None) -> Iterator[dict[str, Any]]:
    """The entities of a path or URL, in order and as the file has them. Damage raises `BadInput`."""
    reading = Reading(location)
    for run in read_whole(spans.identify(location), reading, limit):
        yield from map(orjson.loads, run.parse(reading)[0].lines.values())
