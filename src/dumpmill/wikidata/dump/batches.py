"""Reading a shard, and writing the store of a dump that cannot be cut."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import Any

import numpy as np

from dumpmill import storage
from dumpmill.compression import spans
from dumpmill.compression.parts import PartWriter
from dumpmill.wikidata.dump.lines import Run, cut_runs
from dumpmill.wikidata.dump.reading import Reading
from dumpmill.wikidata.dump.shards import Shard
from dumpmill.wikidata.shredding.batch import Batch
from dumpmill.wikidata.shredding.prefilter import Prefilter


def read_batches(shard: Shard, reading: Reading, prefilter: Prefilter | None, tally: dict[str, Any]) -> Iterator[Batch]:
    """`tally` is filled at the end, for `spans.check_tallies`."""
    reader, source = spans.SpanReader(shard.span), shard.span.source
    offsets = np.frombuffer(storage.read_bytes(f"{source.location}.offsets"), np.int64) if shard.stored else None
    with closing(reader.chunks()) as chunks:
        for run in cut_runs(chunks, shard.span.start == 0, reading):
            if offsets is not None:
                run.offsets, offsets = offsets[: len(run)], offsets[len(run) :]
            if len(batch := run.parse(reading, prefilter)[0]):
                yield batch
    tally |= reader.tally()


def write_store(runs: Iterable[Run], prefix: str, shard_bytes: int) -> list[tuple[str, int]]:
    """Copy lines into files of a shard each, beside their offsets in the dump. Gives each file's name and content."""
    lines = ((run.line(index), offset) for run in runs for index, offset in enumerate(run.offsets.tolist()))
    files: list[tuple[str, int]] = []
    for first in lines:
        location, size, offsets = f"{prefix}{len(files):06}.json.gz", 0, []
        with PartWriter(location) as writer:
            for line, offset in chain([first], lines):
                writer.write(line + b"\n")
                offsets.append(offset)
                if (size := size + len(line)) >= shard_bytes:
                    break
        with storage.open_write(f"{location}.offsets") as file:
            file.write(np.array(offsets, np.int64).tobytes())
        files.append((location.rpartition("/")[2], size))
    return files
