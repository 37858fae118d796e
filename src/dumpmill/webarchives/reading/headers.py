"""The headers of WARC and ARC records, and of the HTTP responses inside them."""

import re
from collections.abc import Callable
from io import BytesIO
from itertools import islice
from typing import NamedTuple

from fastwarc.warc import HeaderMap, WarcHeader
from stringzilla import count

HEADER_BYTES = 1 << 18
"""A longer header is damage."""

GAP = rb"(?:\xef\xbb\xbf)?[\r\n\0\t ]*+"
"""What may lie between records."""

Header = tuple[int, int, bytes, bytes, bytes, bytes]
"""Where the block starts, its length (-1 if unreadable), and the record's type, URL, date and content type."""

PROFILED = (b"response", b"resource")
ARC_DESCRIPTION = b"filedesc"

_FASTWARC_HEADER_BYTES = 16_000  # half its limit, for a header of bare line feeds grows
# FastWARC looks these up eight times as fast as names.
_TYPE, _URL, _DATE = WarcHeader.WARC_TYPE, WarcHeader.WARC_TARGET_URI, WarcHeader.WARC_DATE
_LENGTH, _CONTENT_TYPE = WarcHeader.CONTENT_LENGTH, WarcHeader.CONTENT_TYPE
_HEADER_END = re.compile(rb"\n\r{0,2}\n")
_LINE_END = re.compile(rb"\r{0,2}\n")
_WARC_START = re.compile(GAP + rb"WARC/\d\.\d+[ \t]*\r?\n", re.IGNORECASE)
_NAMES_A_CODING = re.compile(rb"-encoding[ \t]*:").search
# Interim responses and a proxy's answer to CONNECT, where the response itself follows.
_PRELUDE = rb"(?:\s*+HTTP/[\d.]+ (?:10[023]|200 Connection established).*+\n(?:[^\r\n].*+\n)*+\r?\n(?=HTTP/))*+"
_HTTP_START = re.compile(
    _PRELUDE + rb"([\r\n]*+(?: *+(?:HTTP/[\d.]*|HTTP(?= \d{3}\s)|ICY)[ \t]+(\d{3})?)?)", re.IGNORECASE
)
_FOLD = re.compile(rb"\r{0,2}\n[ \t]+")
_ARC_LINE = re.compile(rb"(?>(\S++(?: \S*+)*?) \S++ (\d{8,}+|-) )([^\n]*) (\S++)[ \r]*+\n")
_ARC_CERTAIN = rb"(?:filedesc:[^\n]*+|[A-Za-z][\w+.-]*+:(?>[^\n]*? \d{12,}+ )[^\n]* \S++[ \r]*+)\n"
_MOST_HINTS = 8  # within a header that is sought; without a limit, a file of hints would take quadratic time
_ARC_VERSION_2 = re.compile(rb"(?: \S+){5}$")


class Format(NamedTuple):
    parse: Callable[[bytes, int], Header | None]
    """The header at a place where one is due."""
    begins: Callable[[bytes, int], object]
    """Whether a record surely begins at a place, after any gap."""
    hint: re.Pattern[bytes]
    """Finds places where a record may begin, each after a line feed if that is matched too."""
    terminator: bytes
    """What follows a block and so vouches for its length, if anything does."""

    def opens(self, data: bytes) -> object:
        return self.begins(data, 0)

    def search(self, data: bytes, start: int, end: int) -> int:
        """The first record that begins in [start, end), or -1."""
        for hint in self.hint.finditer(data, max(start - 1, 0), end + 16):
            at = hint.start() + (hint[0][:1] == b"\n")
            if start <= at < end and self.begins(data, at):
                limit = at + HEADER_BYTES
                later = next(islice(self.hint.finditer(data, at + 1, limit), _MOST_HINTS, None), None)
                if self.parse(data[at : later.end() if later else limit], 0):
                    return at
        return -1


def parse_http(data: bytes, start: int, end: int) -> tuple[int, int, bytes | None, bytes, bytes]:
    """Where a response's body starts, its status, Content-Type, Transfer-Encoding and Content-Encoding.

    A block with no HTTP header has the status 0 and the type None.
    """
    line = _HTTP_START.match(data, start, end)
    assert line
    if not line[1].strip():
        return line.end(), 0, None, b"", b""
    start = line.start(1)
    blank = _HEADER_END.search(data, line.end(), min(end, start + HEADER_BYTES))
    body = blank.end() if blank else min(end, start + HEADER_BYTES)
    fields = _fields(header := data[line.end() - 1 : body])
    transfer = content = b""
    if _NAMES_A_CODING(header.lower()):
        for name, value in fields.items_bytes():
            if (name := name.lower()) == b"transfer-encoding":
                transfer += b"," + value.lower()
            elif name == b"content-encoding":
                content += b"," + value.lower()
    return body, int(line[2] or 0), fields.get_bytes(_CONTENT_TYPE) or b"", transfer, content


def _fields(header: bytes) -> HeaderMap:
    """FastWARC needs CRLF line ends and a header of modest size, neither of which old crawls promise."""
    fields = HeaderMap()
    if len(header) > _FASTWARC_HEADER_BYTES:
        for line in _LINE_END.split(_FOLD.sub(b" ", header))[1:]:
            name, _, value = line.partition(b":")
            fields.append_bytes(name.strip(), value.strip())
        return fields
    if not count(header, b"\n") == count(header, b"\r") == count(header, b"\r\n"):
        header = _LINE_END.sub(b"\r\n", header)
    fields.parse(BytesIO(header))
    return fields


def _parse_warc(data: bytes, at: int) -> Header | None:
    if not (_WARC_START.match(data, at) and (blank := _HEADER_END.search(data, at, at + HEADER_BYTES))):
        return None
    block = blank.end()
    fields = _fields(data[at:block])
    field, kinds = fields.get_bytes, fields.get_bytes_multiple(_TYPE)
    kind = kinds[0].strip().lower() if kinds else b""
    # A header that breaks off runs into that of the next record.
    if not kind or (len(kinds) > 1 and WARC.hint.search(data, at + 1, block)):
        return None
    length = _length((field(_LENGTH) or b"").strip())
    if kind not in PROFILED:
        return block, length, kind, b"", b"", b""
    url = (field(_URL) or b"").strip()
    if url[:1] == b"<" and url[-1:] == b">":
        url = url[1:-1]
    return block, length, kind, url, (field(_DATE) or b"").strip(), field(_CONTENT_TYPE) or b""


def _parse_arc(data: bytes, at: int) -> Header | None:
    if not (line := _ARC_LINE.match(data, at, at + HEADER_BYTES)):
        return None
    url, date, declared, length = line.groups()
    if b" " in declared:
        declared = _ARC_VERSION_2.sub(b"", declared)
    if len(date) >= 14:
        date = b"%s-%s-%sT%s:%s:%sZ" % (date[:4], date[4:6], date[6:8], date[8:10], date[10:12], date[12:14])
    elif date != b"-":
        date = b"%s-%s-%s" % (date[:4], date[4:6], date[6:8])
    kind = ARC_DESCRIPTION if url.startswith(b"filedesc:") else b"response"
    return line.end(), _length(length), kind, url, date, b"" if declared in (b"no-type", b"-") else declared


def _length(text: bytes) -> int:
    return int(text) if text.isdigit() and len(text) < 19 else -1


WARC = Format(_parse_warc, _WARC_START.match, re.compile(rb"WARC/\d"), b"\r\n\r\n")
ARC = Format(_parse_arc, re.compile(GAP + _ARC_CERTAIN).match, re.compile(rb"\n[a-zA-Z]{2,12}:"), b"")
