"""The XML parser, as everything that reads a dump uses it."""

import codecs
import re
from collections.abc import Iterable, Iterator

from lxml import etree

from dumpmill.compression.chunks import Chunk, Damage
from dumpmill.wikipedia.dump.limits import MAX_TAGS

# Inside text, a dump always escapes `<`, so these bytes can only be tags.
PAGE_START = b"<page>"
PAGE_END = b"</page>"
REVISION_END = b"</revision>"
DUMP_START = b"<mediawiki"
DUMP_END = b"</mediawiki>"

Element = etree._Element

# The prolog never reaches the parser, so no entity is ever defined.
_PARSER = etree.XMLParser(
    resolve_entities=False, no_network=True, huge_tree=True, remove_comments=True, remove_pis=True, collect_ids=False
)
_NOT_FOR_USERS = re.compile(r",? line \d+(?:, column \d+)?|,? (?:use|try) XML_PARSE_HUGE(?: option)?")
_DECLARED_ENCODING = re.compile(rb"""<\?xml[^>]*encoding\s*=\s*["']([\w.-]+)""")

# XML forbids U+FFFF, so undecodable bytes spoil exactly the page that holds them.
codecs.register_error("dumpmill.spoil", lambda error: ("\uffff", getattr(error, "end", 0)))


class Malformed(Exception):
    """Its text is the cause."""


def parse(xml: bytes) -> Element:
    if len(xml) > 4 * MAX_TAGS and xml.count(b"<") > MAX_TAGS:  # their tree would take thirty times their size
        raise Malformed(f"it has more than the limit of {MAX_TAGS:,} XML tags")
    try:
        return etree.fromstring(xml, _PARSER)
    except etree.XMLSyntaxError as error:
        # Its line numbers do not count from the start of the file, and its options are not the user's.
        complaint = _NOT_FOR_USERS.sub("", error.msg or "").strip().partition("\n")[0]
        raise Malformed(f"the XML is malformed ({complaint})") from None


def parse_fragment(xml: bytes) -> Element:
    """Parse what stands inside the root element. Its tags then carry no schema version."""
    return parse(b"".join((b"<mediawiki>", xml, DUMP_END)))


def encoding_of(start: bytes) -> str:
    """The encoding that an XML file's first bytes announce."""
    if start.startswith((codecs.BOM_UTF16_LE, b"<\0")):
        return "utf-16-le"
    if start.startswith((codecs.BOM_UTF16_BE, b"\0<")):
        return "utf-16-be"
    declared = _DECLARED_ENCODING.match(start)
    name = declared[1].decode().lower() if declared else "utf-8"
    return "utf-8" if name.startswith("utf") else name


def as_utf8(chunks: Iterable[Chunk | Damage], encoding: str) -> Iterator[Chunk | Damage]:
    if encoding == "utf-8":
        yield from chunks
        return
    page_start = PAGE_START.decode().encode(encoding)
    decoder = codecs.getincrementaldecoder(encoding)("dumpmill.spoil")
    in_step = True
    for chunk in chunks:
        if isinstance(chunk, Damage):
            decoder.reset()
            in_step = False
            yield chunk
        # Damage may have taken half a character, so decoding resumes at a page.
        elif (start := 0 if in_step else chunk.data.find(page_start)) >= 0:
            in_step = True
            yield Chunk(chunk.offset, decoder.decode(chunk.data[start:]).encode(), chunk.inside)
