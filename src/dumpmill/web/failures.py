"""How a request fails, and how long to go on trying."""

import time
from email.utils import mktime_tz, parsedate_tz
from http.client import responses

from dumpmill.web.addresses import shown

FIRST_WAIT = 0.25  # seconds; each later one is twice as long
TRIES_HASTY = 3  # where another server can stand in
TRIES_UNREACHED = 5  # 4 s, for a server that has never answered
TRIES = 9  # a minute without a single new byte
TRIES_PER_SILENCE = 3  # what a timeout counts for
LONGEST_WAIT = 900
LONGEST_HASTY_WAIT = 60

_PASSING = (408, 429, 500, 502, 503, 504, *range(520, 525))  # the last are a CDN's, for an origin that fails it

SILENT = "the server has stopped answering"


class NetworkError(OSError):
    """`strerror` is the cause alone, as with a local file."""

    def __init__(self, url: str, cause: str) -> None:
        super().__init__(url, cause)
        self.errno, self.strerror = None, cause

    def __str__(self) -> str:
        return f"{shown(self.args[0])}: {self.strerror}."


class Missing(NetworkError, FileNotFoundError):
    """The server is fine, but has no such file."""


class Forbidden(NetworkError):
    """Some servers say this of whatever they do not have."""


class Changed(NetworkError):
    """The server's file is not the one that was expected."""


class Passing(NetworkError):
    """Worth another try."""

    retry_after = 0.0


def refusal(url: str, status: int, retry_after: str) -> NetworkError:
    cause = f"the server answers {status} {responses.get(status, '')}".strip()
    if status in (404, 410):
        return Missing(url, cause)
    if status == 403:
        return Forbidden(url, cause)
    if status not in _PASSING:
        return NetworkError(url, cause)
    error = Passing(url, cause)
    error.retry_after = _seconds(retry_after)
    if error.retry_after > LONGEST_WAIT:
        return NetworkError(url, f"{cause} and asks to come back in {error.retry_after / 60:,.0f} minutes")
    return error


def root_cause(error: BaseException) -> str:
    """The client wraps what went wrong in several layers, whose own texts repeat the URL."""
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, TimeoutError):
        return SILENT
    if isinstance(error, OSError):
        return f"the connection failed ({error.strerror or error})"
    return f"the connection broke ({type(error).__name__})"


def _seconds(retry_after: str) -> float:
    if retry_after.strip().isdecimal():
        return int(retry_after)
    date = parsedate_tz(retry_after)
    return mktime_tz(date) - time.time() if date else 0
