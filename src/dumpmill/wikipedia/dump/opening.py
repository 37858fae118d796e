"""Opening a dump: its compression, its encoding and its header."""

import re
from collections.abc import Iterable
from contextlib import closing
from dataclasses import dataclass
from itertools import chain

from dumpmill.compression.chunks import Chunk, Damage
from dumpmill.compression.spans import Source, SpanReader, whole
from dumpmill.errors import BadInput
from dumpmill.wikipedia.dump import markup
from dumpmill.wikipedia.dump.header import Header

_MAX_HEADER_BYTES = 1_000_000
_ROOT = re.compile(rb"<!--.*?(?:-->|\Z)|<[A-Za-z]", re.DOTALL)
_STUB_TEXT = re.compile(rb"<text [^<>]*\b(?:id|location)=[^<>]*/>")


@dataclass(frozen=True)
class Dump:
    source: Source
    encoding: str
    header: Header


def open_dump(source: Source) -> Dump:
    with closing(SpanReader(whole(source)).chunks()) as chunks:
        first = next(chunks, Chunk(0, b""))
        encoding = markup.encoding_of(first.data if isinstance(first, Chunk) else b"")
        try:
            xml = _header_xml(source.name, markup.as_utf8(chain([first], chunks), encoding))
        except (LookupError, UnicodeError):
            raise _bad_header(source.name, f"it declares the unknown encoding {encoding}") from None
    try:
        return Dump(source, encoding, _parse_header(source.name, markup.parse(xml)))
    except markup.Malformed as error:
        raise _bad_header(source.name, str(error)) from None


def _header_xml(file: str, chunks: Iterable[Chunk | Damage]) -> bytes:
    """The root element, closed before its first page."""
    xml = b""
    for chunk in chunks:
        if isinstance(chunk, Damage):
            raise BadInput(file, chunk.offset, chunk.what, chunk.cause)
        xml += chunk.data
        if markup.PAGE_START in xml or len(xml) > _MAX_HEADER_BYTES:
            break
    root = next((match.start() for match in _ROOT.finditer(xml) if not match[0].startswith(b"<!")), len(xml))
    if not xml.strip():
        raise _bad_header(file, "the file is empty")
    if not xml.startswith(markup.DUMP_START, root):
        what = "a fragment of a dump" if xml.startswith(markup.PAGE_START, root) else "no MediaWiki XML dump"
        raise _bad_header(file, f"the file does not begin with <mediawiki>, so it is {what}")
    if (end := xml.find(markup.PAGE_START, root)) >= 0:
        if b"</text>" not in xml and _STUB_TEXT.search(xml):
            raise BadInput(file, 0, "the pages' text", "this is a stub dump, which has none; use pages-articles")
        return xml[root:end] + markup.DUMP_END
    if len(xml) > _MAX_HEADER_BYTES:
        raise _bad_header(file, f"no <page> follows within {_MAX_HEADER_BYTES:,} bytes, so this is no dump of pages")
    if markup.DUMP_END not in xml:
        raise _bad_header(file, "the file is truncated, and ends before its first page")
    return xml[root:]


def _parse_header(file: str, root: markup.Element) -> Header:
    for child in root:
        if (tag := child.tag.rpartition("}")[2]) != "siteinfo":
            raise _bad_header(file, f"it is followed by an element '{tag}' that is no plain <page>")

    def text(name: str) -> str:
        return (root.findtext(f"{{*}}siteinfo/{{*}}{name}") or "").strip()

    namespaces, case_sensitive = {}, set()
    for element in root.iterfind("{*}siteinfo/{*}namespaces/{*}namespace"):
        try:
            key = int(element.get("key", ""))
        except ValueError:
            raise _bad_header(file, f"the namespace {element.text!r} has no number as its key") from None
        namespaces[key] = (element.text or "").strip()
        if element.get("case", text("case")) == "case-sensitive":
            case_sensitive.add(key)
    base = text("base").replace(":///", "://", 1)  # Fandom has written three slashes, which browsers read as two
    return Header(file, text("sitename"), text("dbname"), base, namespaces, frozenset(case_sensitive))


def _bad_header(file: str, cause: str) -> BadInput:
    return BadInput(file, 0, "the dump's header", cause)
