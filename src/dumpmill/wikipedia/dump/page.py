"""One page of a wiki, as the extractors see it."""

from typing import NamedTuple


class Page(NamedTuple):
    """A page at its newest revision, or at the one of `as_of`."""

    id: int
    namespace: int
    title: str  # with its namespace, as in the dump
    redirect: str | None  # the target's title, without a fragment
    revision: int
    timestamp: str
    text: str  # empty when not asked for, or when it is not wikitext
