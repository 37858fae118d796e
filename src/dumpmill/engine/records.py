"""The small files that say which of a step's shards are finished."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from dumpmill import storage


@dataclass(frozen=True)
class Records:
    folder: str
    """That of the step's parts."""

    def names(self) -> set[str]:
        """Of the shards that have one."""
        return {name.removesuffix(".json") for name in storage.names_in(self._own_folder)}

    def read(self, name: str) -> dict[str, Any] | None:
        """None if its worker was killed while writing it."""
        try:
            content: dict[str, Any] = json.loads(storage.read_bytes(self._location(name)))
        except ValueError:
            return None
        return content

    def write(self, name: str, content: str) -> None:
        storage.write_bytes(self._location(name), content.encode())

    def forget(self, names: Iterable[str]) -> None:
        """Have these shards done again."""
        for name in self.names().intersection(names):
            storage.remove(self._location(name))

    def forget_torn(self) -> None:
        """Leave only the names of shards that will not be done again."""
        self.forget([name for name in self.names() if self.read(name) is None])

    def remove_with_parts(self) -> None:
        """The records go first, so that none outlives its parts."""
        storage.remove(self._own_folder)
        storage.remove(self.folder)

    @property
    def _own_folder(self) -> str:
        return f"{self.folder}/records"

    def _location(self, name: str) -> str:
        return f"{self._own_folder}/{name}.json"
