"""Where a run's dump is, and running a function over its shards."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from dumpmill.compression import spans
from dumpmill.config.download import Download
from dumpmill.engine import Record, Step
from dumpmill.wikidata.dump.shards import Shard, cut, stored_shards

Work = Callable[[Shard, str], dict[str, Any]]


@dataclass
class Dump:
    """Plain values, which one step's manifest hands to the next."""

    name: str
    location: str
    size: int
    compression: Any
    published: dict[str, Any] | None = None
    """What the dump site says about the file, if it comes from there."""
    streamed: bool = False
    span_bytes: int | None = None
    """Set if it is read in place."""
    store: list[tuple[str, int]] = field(default_factory=list)
    preview: list[tuple[str, int]] = field(default_factory=list)
    """A store of what the subsets that have a `limit` need."""

    @property
    def source(self) -> spans.Source:
        return spans.Source(self.name, self.location, self.size, self.compression)

    def shards(self, folder: str, preview: bool = False) -> list[Shard]:
        """`folder` holds the stores."""
        if preview or not self.span_bytes:
            return stored_shards(self.source, folder, self.preview if preview else self.store, preview)
        return cut(self.source, self.span_bytes)

    def run(self, step: Step, download: Download, work: Work, shards: Sequence[Shard]) -> list[Record]:
        if not self.streamed or all(shard.stored for shard in shards):
            return step.run(work, shards)
        from dumpmill.wikidata.dump.mirrors import run_streaming

        assert self.published
        return run_streaming(step, download, self.published, partial(step.run, work), shards)
