"""How a file is cut for downloading."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Pieces:
    size: int

    @property
    def length(self) -> int:
        return min(max(self.size >> 8, 1 << 15), 1 << 21)

    @property
    def count(self) -> int:
        return -(-self.size // self.length)

    def start(self, index: int) -> int:
        return min(index * self.length, self.size)

    def bytes_in(self, index: int) -> int:
        return self.start(index + 1) - self.start(index)
