"""Reading a shard, and writing the store of a dump that cannot be cut."""

from collections.abc import Iterable, Iterator
from contextlib import closing
from itertools import chain
from typing import Any

import numpy as np

from dumpmill import storage
from dumpmill.compression import spans
from dumpmill.compression.parts import PartWriter
from dumpmill.wikidata.dump.lines import RUN_BYTES, Run, cut_runs, gathered
from dumpmill.wikidata.dump.reading import Reading
from dumpmill.wikidata.dump.shards import Shard
from dumpmill.wikidata.shredding.batch import Batch
from dumpmill.wikidata.shredding.prefilter import Prefilter

_SIFTED_BYTES = 1_500_000  # while they are still in the processor's cache


def read_batches(shard: Shard, reading: Reading, prefilter: Prefilter | None, tally: dict[str, Any]) -> Iterator[Batch]:
    """`tally` is filled at the end, for `spans.check_tallies`."""
    reader = spans.SpanReader(shard.span)
    with closing(reader.chunks()) as chunks:
        runs = cut_runs(chunks, shard.span.start == 0, reading, _SIFTED_BYTES if prefilter else RUN_BYTES)
        if shard.stored:
            runs = _with_offsets(runs, f"{shard.span.source.location}.offsets")
        if prefilter:
            runs = gathered(run.sifted(reading, prefilter) for run in runs)
        yield from filter(len, (run.parse(reading)[0] for run in runs))
    tally |= reader.tally()


def _with_offsets(runs: Iterable[Run], location: str) -> Iterator[Run]:
    offsets = np.frombuffer(storage.read_bytes(location), np.int64)
    for run in runs:
        run.offsets, offsets = offsets[: len(run)], offsets[len(run) :]
        yield run


def write_store(runs: Iterable[Run], prefix: str, shard_bytes: int) -> list[tuple[str, int]]:
    """Copy lines into files of a shard each, beside their offsets in the dump. Gives each file's name and content."""
    lines = (line for run in runs for line in zip(run.lines.values(), run.offsets.tolist(), strict=True))
    files: list[tuple[str, int]] = []
    for first in lines:
        location, size, offsets = f"{prefix}{len(files):06}.json.gz", 0, []
        with PartWriter(location) as writer:
            for line, offset in chain([first], lines):
                writer.write(line + b"\n")
                offsets.append(offset)
                if (size := size + len(line)) >= shard_bytes:
                    break
        storage.write_bytes(f"{location}.offsets", np.array(offsets, np.int64).tobytes())
        files.append((location.rpartition("/")[2], size))
    return files
