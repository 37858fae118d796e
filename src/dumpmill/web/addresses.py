"""What a URL holds besides a file's place: secrets, and the version of the file that is meant."""

import re
from urllib.parse import quote, unquote

_URL = re.compile(r"""\b[a-z][a-z0-9]*://\S*[^\s.,:;'")]""")
_USER = re.compile(r"(?<=://)(?:[^/]*|[^/:]*:(?!\d+/)[^@]*)@")  # a password may hold an unescaped slash
_PIN = re.compile(r"(.*)#pinned=(\d+),(.*)")


def shown(location: str) -> str:
    """Without the password or the signature that it may hold."""
    location = _USER.sub("", location, count=1)
    return re.sub(r"[?#].*", "", location) if location.startswith(("http://", "https://")) else location


def without_secrets(text: str) -> str:
    """Libraries repeat URLs in their errors."""
    return _URL.sub(lambda url: shown(url[0]), text)


def pin(url: str, size: int, version: str) -> str:
    """A URL that fails to read once its file is replaced. The version is empty if the server tells none."""
    return f"{url}#pinned={size},{quote(version)}"


def unpin(url: str) -> tuple[str, int | None, str | None]:
    found = _PIN.fullmatch(url)
    return (found[1], int(found[2]), unquote(found[3])) if found else (url, None, None)


def identity(pinned: str) -> str | None:
    """What tells this file from any other that has had its URL, if anything does."""
    url, size, version = unpin(pinned)
    return f"{shown(url)} {size} {version}" if version else None
