"""A collection's checksum: the sum of its files' CRC-32s, which depends on no order and no way of sharing them out."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import IO

from isal.isal_zlib import crc32, crc32_combine

from dumpmill.compression.chunks import CHUNK_BYTES
from dumpmill.webarchives.shards import File, Shard


@dataclass(order=True)
class _Run:
    start: int
    end: int
    crc: int = 0


class SpanChecksum:
    """Sees the bytes that the readers ask for, so that only what they skipped has to be read for it."""

    def __init__(self, start: int, end: int) -> None:
        self._start, self._end = start, end
        self._runs: list[_Run] = []

    def see(self, offset: int, data: bytes) -> None:
        start, end = max(offset, self._start), min(offset + len(data), self._end)
        if start < end:
            run = next((run for run in reversed(self._runs) if run.start <= start <= run.end), None)
            if run is None:
                self._runs.append(run := _Run(start, start))
            if run.end < end:
                run.crc, run.end = crc32(memoryview(data)[run.end - offset : end - offset], run.crc), end

    def finish(self, file: IO[bytes]) -> int:
        crc, reached = 0, self._start
        for run in [*sorted(self._runs), _Run(self._end, self._end)]:
            if run.start >= reached:
                file.seek(reached)
                for place in range(reached, run.start, CHUNK_BYTES):
                    crc = crc32(file.read(min(CHUNK_BYTES, run.start - place)), crc)
                crc, reached = crc32_combine(crc, run.crc, run.end - run.start), run.end
        return crc


def collection_checksum(shards: Iterable[tuple[Shard, int]]) -> str:
    """Each shard comes with the CRC of its span, or the sum of those of its files."""
    crcs: dict[File, int] = {}
    for shard, crc in shards:
        first = shard.files[0]
        crcs[first] = crc32_combine(crcs.get(first, 0), crc, shard.size) if shard.span else crc
    return f"{sum(crcs.values()) % 2**32:08x}"
