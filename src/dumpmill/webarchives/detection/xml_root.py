"""The root element of a document that is well-formed XML at least that far."""

import re
from typing import Any, NoReturn
from xml.parsers import expat

_STEP_BYTES = 2048
_DECLARATION = re.compile(
    rb"""(?:\xef\xbb\xbf)?<\?xml\s+version\s*=\s*["']([^"']*)["'](?:\s+encoding\s*=\s*["']([\w.:-]+))?"""
)
# Where Java knows an encoding by a name that Python does not, and the other way round.
_CODECS = {"windows-31j": "cp932", "windows-874": "cp874", "iso-8859-8-i": "iso-8859-8", "latin-1": "unknown"}


class _Found(Exception):
    pass


def root_element(data: bytes) -> tuple[str, str] | None:
    """Its namespace and local name. Expat is held to what Java's parser accepts."""
    try:
        if not (declared := _DECLARATION.match(data)):
            return _parse(data)
        if declared[1] not in (b"1.0", b"1.1"):
            return None
        encoding = (declared[2] or b"utf-8").decode().lower().removeprefix("x-")
        if encoding in ("ascii", "us-ascii"):
            while not data[:_STEP_BYTES].isascii():  # Tika halves the data until the parser's first read passes
                data = data[: len(data) // 4 * 2]
        if encoding in ("utf-8", "iso-8859-1") or encoding.startswith("utf-16"):
            return _parse(data)
        return _parse(data.removeprefix(b"\xef\xbb\xbf").decode(_CODECS.get(encoding, encoding), "replace"))
    except (ValueError, LookupError):
        return None


def _parse(data: bytes | str) -> tuple[str, str] | None:
    parser = expat.ParserCreate(None, "\n")
    parser.StartElementHandler = _stop
    try:
        parser.Parse(data[:_STEP_BYTES], len(data) <= _STEP_BYTES)
        parser.Parse(data[_STEP_BYTES:], True)
    except _Found as found:
        namespace, _, name = found.args[0].rpartition("\n")
        return namespace, name
    except expat.ExpatError:
        pass
    return None


def _stop(name: str, attributes: Any) -> NoReturn:
    raise _Found(name)
