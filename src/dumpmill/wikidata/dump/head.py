"""What a dump's first bytes say about it."""

import codecs
import re
from contextlib import closing

from dumpmill.compression import spans
from dumpmill.compression.chunks import Chunk
from dumpmill.errors import BadInput

_HEAD_BYTES = 1000
_API_KEYS = rb"entities|success|errors?|warnings|normalized|curtimestamp|requestid|servedby"
_DOCUMENT = re.compile(rb'(\[\s*)?\{[ \t\r]*\n|\[[ \t]*\{|\{\s*"(%b)"' % _API_KEYS)


def head_of(source: spans.Source) -> bytes:
    """The first decoded bytes. Refuses a file that is clearly something else."""
    if not source.size:
        raise BadInput(source.name, 0, "the file", "it is empty, as a failed download leaves it")
    head = b""
    with closing(spans.SpanReader(spans.whole(source)).chunks()) as chunks:
        while len(head) < _HEAD_BYTES and isinstance(chunk := next(chunks, None), Chunk):
            head = (head + chunk.data).removeprefix(codecs.BOM_UTF8).lstrip()
    if head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or b"\0" in head[:2]:
        raise BadInput(source.name, 0, "the file", "it is in UTF-16, so save it as UTF-8")
    if head and not re.search(rb"^\s*[\[{]", head, re.MULTILINE):
        raise BadInput(source.name, 0, "the file", f"it is not JSON, but begins with {head[:20]!r}")
    return head


def is_document(head: bytes) -> bool:
    """The API's wrapper, indented JSON, or an array on one line."""
    return _DOCUMENT.match(head) is not None
