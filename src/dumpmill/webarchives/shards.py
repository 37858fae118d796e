"""Sharing a collection's files out: small ones in batches, large ones in spans."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

from dumpmill import fingerprint, storage

MISSING = -1
WHOLE_FILE, NO_FILE = "the file", "there is no such file"
MOST_SHARDS = 20_000  # beyond that they grow, so that no manifest grows with the collection's bytes

_OPENING_BYTES = 64_000  # opening a file costs about as much as reading so many
_COMPRESSION_RATIO = 2
_LEAST_SPAN_BYTES = 4096


class File(NamedTuple):
    name: str
    """As the user gave it."""
    location: str
    size: int | None
    """`MISSING`, or None until a server has been asked."""
    version: str

    @property
    def identity(self) -> tuple[str, int | None, str]:
        """All that is kept between runs. The location follows from the name, and changes when a project moves."""
        return self.name, self.size, self.version

    @property
    def weight(self) -> int:
        """About how many uncompressed bytes it is worth."""
        return _OPENING_BYTES + (self.size or 0) * (1 if self.name.endswith(("arc", "ARC")) else _COMPRESSION_RATIO)


def located(name: str) -> str:
    """Where a name points, also for a worker that has another current folder."""
    return name if storage.is_url(name) else os.path.abspath(os.path.expanduser(name))  # noqa: PTH100, PTH111


@dataclass(frozen=True)
class Shard:
    files: tuple[File, ...]
    detector: str
    """Tells its profile from one made with another registry."""
    span: tuple[int, int] | None = None
    """Of its only file; the shard has the records that begin there."""
    exact: bool = False
    """Whether a record is known to begin at the span's start."""

    @cached_property
    def name(self) -> str:
        return fingerprint.key([file.identity for file in self.files], self.detector, self.span, self.exact)

    @property
    def size(self) -> int:
        return self.span[1] - self.span[0] if self.span else sum(max(file.size or 0, 0) for file in self.files)


def share_out(files: Sequence[File], earlier: Sequence[Shard], detector: str, shard_bytes: int) -> list[Shard]:
    """An earlier shard whose files are all unchanged stays as it is, and so keeps its profile."""
    present = set(files)
    kept = [shard for shard in earlier if shard.detector == detector and present.issuperset(shard.files)]
    placed = {file for shard in kept for file in shard.files}
    new = [file for file in files if file not in placed]
    target = max(shard_bytes, sum(file.weight for file in new) // MOST_SHARDS)
    return sorted([*kept, *_shards(new, detector, target)], key=lambda shard: (shard.files[0], shard.span or (0, 0)))


def _shards(files: Sequence[File], detector: str, target: int) -> Iterator[Shard]:
    batch: list[File] = []
    weight = 0
    for file in files:
        size = file.size or 0
        count = min(-(-(file.weight - _OPENING_BYTES) // target), size // _LEAST_SPAN_BYTES)
        if count > 1:
            cuts = pairwise(size * index // count for index in range(count + 1))
            yield from (Shard((file,), detector, span) for span in cuts)
            continue
        if batch and weight + file.weight > target:
            yield Shard(tuple(batch), detector)
            batch, weight = [], 0
        batch.append(file)
        weight += file.weight
    if batch:
        yield Shard(tuple(batch), detector)
