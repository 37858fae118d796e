"""A page's revisions: which of them counts, and their rows for the revisions table."""

from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from functools import partial
from operator import itemgetter
from typing import NamedTuple

from dumpmill.wikipedia.dump.markup import Element, Malformed


class Wanted(NamedTuple):
    """What is asked of a history."""

    as_of: str | None = None  # in the form of a timestamp
    table: bool = False


NEWEST = Wanted()


class Revision(NamedTuple):
    timestamp: str
    id: int
    wikitext: Element | None
    element: Element


class RevisionRow(NamedTuple):
    page: int
    revision: int
    parent: int | None
    time: int  # in milliseconds
    contributor: bytes | None
    size: int | None
    sha1: bytes | None


_new_revision = partial(tuple.__new__, Revision)  # twice as fast as calling the class
# An imported revision has a high id and an old time, so the time comes first.
_AGE = itemgetter(0, 1)


class History:
    """Sees every revision of one span. `record` may hear of one twice, and of those of a page that is lost later."""

    def __init__(self, as_of: str | None, record: Callable[[RevisionRow], None] | None) -> None:
        self.as_of = as_of
        self._record = record
        self.is_present = False
        """Some page has several revisions."""
        self.left_out = 0
        """Pages with no revision up to `as_of`."""

    def choose(self, page_id: str | None, revisions: Sequence[Revision]) -> Revision | None:
        """The newest that is not after `as_of`."""
        if len(revisions) > 1:
            self.is_present = True
        if self.as_of:
            revisions = [revision for revision in revisions if revision.timestamp <= self.as_of]
            if not revisions:
                return None
        if self._record:
            for revision in revisions:
                self._record(_row(number(page_id, "id"), revision))
        return max(revisions, key=_AGE) if len(revisions) > 1 else revisions[0]


def read_revision(revision: Element) -> Revision:
    revision_id = timestamp = model = text = None
    for child in revision[:]:  # type: ignore[index]  # a slice is faster than lxml's iterators
        tag = child.tag
        if tag == "id":
            revision_id = child.text
        elif tag == "timestamp":
            timestamp = child.text
        elif tag == "model":
            model = child.text
        elif tag == "text":
            text = child
    wikitext = text if model in (None, "wikitext") else None
    return _new_revision((timestamp or "", number(revision_id, "revision id"), wikitext, revision))


def number(text: str | None, name: str) -> int:
    try:
        if -(2**63) <= (value := int(text or "")) < 2**63:
            return value
    except ValueError:
        pass
    raise Malformed(f"its {name} is {text[:30]!r}, which is no 64-bit number" if text else f"it has no {name}")


def _row(page: int, revision: Revision) -> RevisionRow:
    element = revision.element
    try:
        time = datetime.fromisoformat(revision.timestamp)
    except ValueError:
        raise Malformed(f"revision {revision.id} has {revision.timestamp[:30]!r} as its time") from None
    contributor = element.findtext("contributor/username") or element.findtext("contributor/ip")
    sha1 = element.findtext("sha1")
    return RevisionRow(
        page,
        revision.id,
        number(element.findtext("parentid") or "0", "parent id") or None,
        round(1000 * time.replace(tzinfo=time.tzinfo or UTC).timestamp()),
        contributor.encode() if contributor else None,
        _size(element.find("text")),
        sha1.encode() if sha1 else None,
    )


def _size(text: Element | None) -> int | None:
    if text is not None and (stated := text.get("bytes")):
        return number(stated, "size")
    return None if text is None or text.get("deleted") else len((text.text or "").encode())
