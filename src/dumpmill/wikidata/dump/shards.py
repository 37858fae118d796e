"""A dump as shards of about equal bytes: in place where it can be cut, and otherwise from a store."""

from collections.abc import Iterable
from dataclasses import dataclass, replace

from dumpmill import storage
from dumpmill.compression import spans
from dumpmill.compression.gzip import GZIP
from dumpmill.compression.members import find_member, read_pieces
from dumpmill.wikidata.dump.head import head_of, is_document
from dumpmill.wikidata.order import JSON_PER_BYTE

_LONGEST_MEMBER = 1 << 28


@dataclass(frozen=True)
class Shard:
    name: str
    size: int
    span: spans.Span
    stored: bool = False
    preview: bool = False


def span_bytes(source: spans.Source, shard_bytes: int) -> int | None:
    """How much of the file a shard takes. None if it cannot be cut, and is too large to be one shard."""
    wanted = max(1, round(shard_bytes / JSON_PER_BYTE[source.compression]))
    if is_document(head_of(source)):
        return None
    if source.compression in ("plain", "bzip2") or source.size <= wanted:
        return wanted
    if source.compression != "gzip":
        return None
    with source.open() as file:
        first = next(read_pieces(file, GZIP))
        official = first[2] == b"[\n"
        middle = source.size // 2
        reach = _LONGEST_MEMBER if official else min(max(wanted, source.size // 8), _LONGEST_MEMBER)
        found = find_member(file, GZIP, middle, min(middle + reach, source.size))
    if found is None:
        return wanted if official else None
    # A shard reads up to its first member in vain, which should be a small part of it.
    return max(wanted, min(4 * (found - middle), source.size // 64))


def cut(source: spans.Source, span_bytes: int) -> list[Shard]:
    ratio = spans.expected_bytes(spans.Span(source, 0, 1))
    return [
        Shard(f"{number:06}", (span.end - span.start) * JSON_PER_BYTE[source.compression], span)
        for number, span in enumerate(spans.cut(source, span_bytes * ratio, by_member=True))
    ]


def stored_shards(source: spans.Source, folder: str, files: Iterable[tuple[str, int]], preview: bool) -> list[Shard]:
    """`source` is the dump that the store was made from, after which errors are named."""
    shards = []
    for name, size in files:
        location = f"{folder}/{name}"
        stored = replace(source, location=location, size=storage.size(location), compression="gzip", arriving=None)
        shards.append(Shard(name.partition(".")[0], size, spans.whole(stored), True, preview))
    return shards
