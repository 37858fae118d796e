"""From runs of XML to the rows of the page store."""

import html
import re
from collections.abc import Callable
from functools import partial
from typing import NamedTuple, Protocol

from lxml import etree

from dumpmill.wikipedia.dump import markup
from dumpmill.wikipedia.dump.cutting import Ending, Run
from dumpmill.wikipedia.dump.history import History, number, read_revision
from dumpmill.wikipedia.dump.limits import MAX_REVISION_BYTES, MAX_TEXT_BYTES, MAX_TITLE_BYTES
from dumpmill.wikipedia.dump.markup import DUMP_END, DUMP_START, PAGE_END, PAGE_START, Element, Malformed
from dumpmill.wikipedia.titles import TEMPLATE
from dumpmill.wikipedia.wikitext.nesting import ALWAYS_WITHIN, TOO_NESTED, is_too_nested

_TITLE = re.compile(rb"<title>([^<]{1,400})</title>")
_UNFINISHED = {
    Ending.PAGE: "it has no </page>",
    Ending.FILE: "the file is truncated, and ends in the middle of this page",
    Ending.DAMAGE: "the rest of it lies in damaged or missing data",
    Ending.LIMIT: f"a revision of it is longer than the limit of {MAX_REVISION_BYTES // 10**6} MB",
}


class Wiki(Protocol):
    """Supplies what old schemas leave out."""

    def namespace_of(self, title: str) -> int: ...

    def redirect_target(self, text: str) -> str | None: ...


class Row(NamedTuple):
    """A `Page` whose strings are still UTF-8."""

    id: int
    namespace: int
    title: bytes
    redirect: bytes | None
    revision: int
    timestamp: bytes
    text: bytes


_new_row = partial(tuple.__new__, Row)  # twice as fast as calling the class


def parse_run(run: Run, wiki: Wiki, history: History, report: Callable[[int, str, str], None]) -> list[Row]:
    """The run's readable pages. `report(offset, what, cause)` hears of everything else."""
    if run.ending is Ending.PAGE:
        try:
            return _rows(markup.parse_fragment(run.xml), wiki, history)
        except Malformed:
            pass
    rows: list[Row] = []
    start = 0
    while start < len(run.xml):
        end = run.xml.find(PAGE_START, start + 1)
        end, ending = (len(run.xml), run.ending) if end < 0 else (end, Ending.PAGE)
        page, closed, gap = run.xml[start:end].partition(PAGE_END)
        if cause := _add_rows(rows, page + closed, wiki, history) if closed else _UNFINISHED[ending]:
            report(run.offset(start), _name(page), cause)
        if closed and (cause := _add_gap(rows, gap, ending, wiki, history)):
            report(run.offset(end - len(gap)), f"what follows {_name(page)}", cause)
        start = end
    return rows


def drop_old_revisions(history: History, xml: bytes) -> bytes | None:
    """One page's XML with only the revision that counts so far, or else any one; None if it cannot be read."""
    try:
        page = markup.parse(xml)
        revisions = [read_revision(element) for element in page.findall("revision")]
        kept = revisions and (history.choose(page.findtext("id"), revisions) or revisions[0])
    except Malformed:
        return None
    for revision in revisions:
        if revision is not kept:
            page.remove(revision.element)
    return etree.tostring(page, encoding="utf-8")


def _add_rows(rows: list[Row], xml: bytes, wiki: Wiki, history: History) -> str | None:
    """Add the pages of a fragment, or say why not."""
    try:
        rows += _rows(markup.parse_fragment(xml), wiki, history)
    except Malformed as error:
        return str(error)
    return None


def _add_gap(rows: list[Row], gap: bytes, ending: Ending, wiki: Wiki, history: History) -> str | None:
    """Check what stands between a page's end and the next page or the end of the file."""
    if ending is Ending.DAMAGE:
        return None
    if ending is Ending.LIMIT:
        return f"no page begins within {MAX_REVISION_BYTES // 10**6} MB"
    if DUMP_START in gap:
        return "a second dump begins there, so list the two as separate files"
    if ending is Ending.FILE:
        before, closed, after = gap.partition(DUMP_END)
        if not closed:
            return "the file is truncated, and ends without </mediawiki>"
        gap = before + after.rstrip(b"\0")
    return _add_rows(rows, gap, wiki, history)


def _name(page: bytes) -> str:
    title = _TITLE.search(page, 0, 1000)
    return f"the page {html.unescape(title[1].decode(errors='replace'))!r}" if title else "a page"


def _rows(fragment: Element, wiki: Wiki, history: History) -> list[Row]:
    if fragment.text and not fragment.text.isspace():
        raise Malformed("there is text outside any page")
    rows = [row for page in fragment if (row := _row(page, wiki, history))]
    history.left_out += len(fragment) - len(rows)  # only now, since a fragment that fails is read again
    return rows


def _row(page: Element, wiki: Wiki, history: History) -> Row | None:
    """None for a page that did not exist yet."""
    if page.tag != "page":
        raise Malformed(f"there is an element '{page.tag}' in place of a page")
    if (tail := page.tail) and not tail.isspace():
        raise Malformed("there is text outside any page")
    title = page_id = namespace = target = None
    revisions = []
    for child in page[:]:  # type: ignore[index]  # a slice is faster than lxml's iterators
        tag = child.tag
        if tag == "title":
            if title:
                raise Malformed("it runs into the next page")
            title = child.text
        elif tag == "ns":
            namespace = number(child.text, "namespace")
        elif tag == "id":
            page_id = child.text
        elif tag == "revision":
            revisions.append(read_revision(child))
        elif tag == "redirect":
            target = child.get("title", "").partition("#")[0].strip()
    if not title or not revisions:
        raise Malformed(f"it has no {'revision' if title else 'title'}")
    if len(encoded_title := title.encode()) > MAX_TITLE_BYTES:
        raise Malformed(f"its title is longer than the limit of {MAX_TITLE_BYTES:,} bytes")
    if not (newest := history.choose(page_id, revisions)):
        return None
    text = b"" if newest.wikitext is None else _utf8_text(newest.wikitext)
    # <redirect> tells of the dump's own day.
    if history.as_of or target == "" or (target is None and namespace is None):
        target = wiki.redirect_target(text.decode())
    namespace = wiki.namespace_of(title) if namespace is None else namespace
    if len(text) > ALWAYS_WITHIN and is_too_nested(text, namespace == TEMPLATE):
        raise Malformed(TOO_NESTED)
    redirect, timestamp = target.encode() if target else None, newest.timestamp.encode()
    return _new_row((number(page_id, "id"), namespace, encoded_title, redirect, newest.id, timestamp, text))


def _utf8_text(element: Element) -> bytes:
    if len(element):
        raise Malformed("its text holds tags that are not escaped")
    text = etree.tostring(element, method="text", encoding="utf-8", with_tail=False)
    if len(text) > MAX_TEXT_BYTES:
        raise Malformed(f"its text is longer than the limit of {MAX_TEXT_BYTES // 10**6} MB")
    return text
