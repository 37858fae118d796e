"""The root element of a document that is well-formed XML at least that far."""

import re
from contextlib import suppress
from typing import Any, NoReturn
from xml.parsers import expat

_STEP_BYTES = 2048
_ENCODING = re.compile(rb"""(?:\xef\xbb\xbf)?<\?xml[^>]*?encoding\s*=\s*["']([\w.:-]+)""")


class _Found(Exception):
    pass


def root_element(data: bytes) -> tuple[str, str] | None:
    """Its namespace and local name."""
    try:
        return _parse(data)
    except (ValueError, LookupError):  # Expat reads no multi-byte encoding but Unicode's own
        with suppress(ValueError, LookupError):
            if declared := _ENCODING.match(data):
                name = declared[1].decode().lower().removeprefix("x-")
                return _parse(data.decode(name.replace("windows-31j", "cp932"), "replace"))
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
