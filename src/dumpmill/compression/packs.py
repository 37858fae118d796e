"""A shard's small parts share one file, since making, opening and deleting a file costs more than their bytes do."""

import io
from collections.abc import Mapping, Sequence
from typing import BinaryIO, NamedTuple

from dumpmill import storage

SMALL_BYTES = 1 << 20

Index = Mapping[str, Sequence[int]]
"""The start and size of each part in a pack, by what follows the shard's prefix in the part's location."""


class Packed(NamedTuple):
    pack: str
    start: int
    size: int


Part = str | Packed


class Pack:
    def __init__(self, prefix: str) -> None:
        self._prefix = prefix
        self._content = bytearray()
        self._index: dict[str, Sequence[int]] = {}

    def add(self, location: str, content: bytes) -> None:
        self._index[location.removeprefix(self._prefix)] = len(self._content), len(content)
        self._content += content

    def close(self) -> Index:
        """The index belongs in the shard's record."""
        if self._index:
            storage.write_bytes(f"{self._prefix}.pack", bytes(self._content))
        return self._index


def find_part(location: str, prefix: str, index: Index) -> Part:
    place = index.get(location.removeprefix(prefix))
    return Packed(f"{prefix}.pack", *place) if place else location


def open_part(part: Part) -> BinaryIO:
    if not isinstance(part, Packed):
        return storage.open_read(part)
    if len(content := storage.read_range(*part)) != part.size:
        raise OSError(f"{part.pack} is shorter than its record says; delete its folder and run again.")
    return io.BytesIO(content)


def part_size(part: Part) -> int:
    return part.size if isinstance(part, Packed) else storage.size(part)
