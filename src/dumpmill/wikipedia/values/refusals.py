"""Why a reader gave up on a value. Each says so where it decides, and only an explanation listens."""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

T = TypeVar("T")

RANGE = "it is a range or a choice"
BESIDE_UNKNOWN = "a template that cannot be rendered stands beside the number, and may be part of it"


class Refusal(NamedTuple):
    text: str
    """The item as the reader saw it."""
    cause: str


_heard: ContextVar[list[Refusal] | None] = ContextVar("refusals", default=None)


def refused(result: T, text: object, cause: str) -> T:
    """Gives back the result, which is the caller's own way to say that it has nothing, or not all."""
    if (heard := _heard.get()) is not None:
        heard.append(Refusal(str(text), cause))
    return result


@contextmanager
def hearing_refusals() -> Iterator[list[Refusal]]:
    heard: list[Refusal] = []
    token = _heard.set(heard)
    try:
        yield heard
    finally:
        _heard.reset(token)
