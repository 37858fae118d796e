"""The pages of a MediaWiki dump."""

from collections.abc import Iterator
from contextlib import closing
from functools import partial

from dumpmill.api import Location, Namespaces, OnError, check_handler, fail, numbers_of, one_file
from dumpmill.compression import spans
from dumpmill.compression.chunks import Damage
from dumpmill.errors import BadInput
from dumpmill.wikipedia.dump.cutting import Cutter
from dumpmill.wikipedia.dump.history import History
from dumpmill.wikipedia.dump.markup import as_utf8
from dumpmill.wikipedia.dump.opening import open_dump
from dumpmill.wikipedia.dump.page import Page
from dumpmill.wikipedia.dump.parsing import drop_old_revisions, parse_run
from dumpmill.wikipedia.site import describe_site, wikipedia_of

__all__ = ["Page", "read_pages"]

_RUN_BYTES = 256_000


def read_pages(
    dump: Location, namespaces: Namespaces = None, *, language: str | None = None, on_error: OnError = fail
) -> Iterator[Page]:
    """The pages of an XML dump, plain or compressed, in order and each at its newest revision.

    `language` is needed only where the dump's header names no wiki. Damage raises `BadInput`. With `on_error`, it goes
    to that function instead, and reading goes on.
    """
    check_handler(on_error)
    wanted, opened = numbers_of(namespaces), open_dump(spans.identify(one_file(dump)))
    site = describe_site(language or wikipedia_of(opened.header) or "wiki", opened.header, None)
    reader, history = spans.SpanReader(spans.whole(opened.source)), History(None, None)

    def report(offset: int, what: str, cause: str) -> None:
        on_error(BadInput(opened.source.name, offset, what, cause))

    with closing(reader.chunks()) as chunks:
        for run in Cutter(_RUN_BYTES, partial(drop_old_revisions, history)).cut(as_utf8(chunks, opened.encoding)):
            if isinstance(run, Damage):
                report(run.offset, run.what, run.cause)
                continue
            for number, namespace, title, redirect, revision, timestamp, text in parse_run(run, site, history, report):
                if wanted is None or namespace in wanted:
                    target = redirect.decode() if redirect else None
                    yield Page(number, namespace, title.decode(), target, revision, timestamp.decode(), text.decode())
    for damage in spans.check_tallies([reader.tally()]):
        report(damage.offset, damage.what, damage.cause)
