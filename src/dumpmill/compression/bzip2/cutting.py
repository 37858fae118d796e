"""Cutting input where libbz2 would end its blocks, so that each piece can be compressed alone.

libbz2 writes a run of 4 to 255 equal bytes as 5 bytes, and ends a block after the run that fills it.
"""

from collections.abc import Iterable, Iterator

import numpy as np

LONGEST_RUN = 255
_SPARE_BYTES = 19  # libbz2 calls a block full this far before its end
_WINDOW_BYTES = 1 << 17  # looked at in one go, in the processor's cache


class BlockCutter:
    """Takes input in any portions, and gives back pieces that become exactly one block each."""

    def __init__(self, level: int) -> None:
        self._capacity = self._room = 100_000 * level - _SPARE_BYTES
        self._piece: list[bytes] = []
        self._open_run = b""  # which the next input may continue

    def feed(self, data: bytes) -> Iterator[bytes]:
        for start in range(0, len(data), _WINDOW_BYTES):
            window = self._open_run + data[start : start + _WINDOW_BYTES]
            last_run = len(window.rstrip(window[-1:]))
            closed = last_run + (len(window) - 1 - last_run) // LONGEST_RUN * LONGEST_RUN
            runs, self._open_run = window[:closed], window[closed:]
            while runs:
                length, self._room = _fill(runs, self._room)
                self._piece.append(runs[:length])
                runs = runs[length:]
                if not self._room:
                    yield self._take()

    def finish(self) -> Iterator[bytes]:
        if self._open_run:
            self._piece.append(self._open_run)
            self._open_run = b""
            yield self._take()

    def cut(self, chunks: Iterable[bytes]) -> Iterator[bytes]:
        for chunk in chunks:
            yield from self.feed(chunk)
        yield from self.finish()

    def _take(self) -> bytes:
        piece, self._piece, self._room = b"".join(self._piece), [], self._capacity
        return piece


def _fill(runs: bytes, room: int) -> tuple[int, int]:
    """How many bytes of these whole runs go into a block with so much room, and the room that is left."""
    values = np.frombuffer(runs, np.uint8)
    same = values[1:] == values[:-1]
    begins_four = np.zeros(len(same[2:]) + 2, np.bool_)
    np.logical_and(same[:-2] & same[1:-1], same[2:], out=begins_four[1:-1])
    edges = np.flatnonzero(begins_four[1:] != begins_four[:-1])
    starts, ends = edges[::2], edges[1::2] + 3
    full, rest = np.divmod(ends - starts, LONGEST_RUN)
    growth = np.cumsum(5 * full + np.where(rest < 4, rest, 5) - (ends - starts))
    fitting = int(np.searchsorted(ends + growth, room))
    end = room - (int(growth[fitting - 1]) if fitting else 0)
    if fitting < len(starts) and (start := int(starts[fitting])) < end:
        return min(start + -((start - end) // 5) * LONGEST_RUN, int(ends[fitting])), 0
    if end > len(runs):
        return len(runs), end - len(runs)
    while end < len(runs) and runs[end] == runs[end - 1]:
        end += 1
    return end, 0
