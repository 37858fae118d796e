"""From a record's block to a row: what its payload is said to be, what it is, and how long."""

from collections.abc import Iterable, Iterator
from functools import partial
from typing import Protocol

from dumpmill.webarchives.reading.codings import Decoder, undo
from dumpmill.webarchives.reading.headers import PROFILED, Header, parse_http

BOMB_BYTES = 1 << 30
BOMB_RATIO = 1100  # a little more than deflate can reach
BOMB = f"it decodes to over {BOMB_RATIO:,} times its size, so its length is counted only up to a limit"

Row = tuple[int, bytes, bytes, int, bytes, str, int, bool]
"""Offset, URL, date, status (0 for none), declared type, detected type, length, and whether it is a bomb."""


class Detect(Protocol):
    def __call__(self, payload: bytes, rest: Iterator[bytes] | None = None, /) -> str: ...


def examine(
    detect: Detect, offset: int, header: Header, data: bytes, start: int, end: int, rest: Iterator[bytes] | None
) -> Row | bytes:
    """A record that is not profiled gives its type."""
    _, stored, kind, url, date, declared = header
    if kind not in PROFILED:
        return kind
    status, transfer, content = 0, b"", b""
    if kind == b"response" and (url[:4].lower() == b"http" or declared[:16].lower() == b"application/http"):
        start, status, served, transfer, content = parse_http(data, start, end)
        if served is not None:
            declared = served
        elif declared[:16].lower() == b"application/http":
            declared = b""
    head = data[start:end]
    if transfer or content or rest:
        gauge, most = _Gauge(), BOMB_RATIO * max(stored, len(head))
        head, rest = undo(transfer, content, head, rest, partial(gauge.up_to, most))
        if rest or gauge.burst:
            most = max(BOMB_BYTES, most)
            detected, length = _streamed(detect, head, rest or (), partial(gauge.up_to, most - len(head)))
            return offset, url, date, status, declared, detected, min(length, most), gauge.burst
    return offset, url, date, status, declared, detect(head), len(head), False


def _streamed(detect: Detect, head: bytes, rest: Iterable[bytes], limited: Decoder) -> tuple[str, int]:
    """A payload's type and length."""
    length = len(head)

    def counted() -> Iterator[bytes]:
        nonlocal length
        for piece in rest:
            length += len(piece)
            yield piece

    pieces = limited(counted())
    detected = detect(head, pieces)
    for _ in pieces:
        pass
    return detected, length


class _Gauge:
    burst = False

    def up_to(self, room: int, pieces: Iterable[bytes]) -> Iterator[bytes]:
        for piece in pieces:
            if (room := room - len(piece)) < 0:
                self.burst = True
                return
            yield piece
