"""Byte ranges of one URL, delivered whole or not at all, however often the connection breaks."""

import logging
import re
import threading
import time
from collections.abc import Generator
from contextlib import closing, suppress
from functools import cache
from importlib.metadata import version
from urllib.parse import urlsplit

import requests
import urllib3

from dumpmill.web import addresses, failures
from dumpmill.web.failures import Changed, NetworkError, Passing

log = logging.getLogger(__name__)

TIMEOUT = 20.0  # seconds of silence
_READ_BYTES = 1 << 18
_CONTENT_RANGE = re.compile(r"bytes (?:(\d+)-\d+|\*)/(\d+)")
_BROKEN = (requests.ConnectionError, requests.Timeout, urllib3.exceptions.HTTPError)

# A server that asks one connection to wait means all of them.
_not_before: dict[str, float] = {}


@cache
def user_agent() -> str:
    try:
        release = version("dumpmill")
    except ModuleNotFoundError:  # a Spark worker gets the modules alone
        release = "0"
    return f"dumpmill/{release} (a Snakemake workflow for public dumps)"


class Connection:
    """One request at a time. Every failure is a `NetworkError`."""

    def __init__(
        self,
        url: str,
        size: int | None = None,
        contact: str | None = None,
        hasty: bool = False,
        verified: bool = False,
        session: requests.Session | None = None,
    ) -> None:
        """`verified` bytes meet a checksum later, so servers that share a name need not agree on the file's tag.

        A `session` that is handed from one URL to the next keeps its socket open.
        """
        self.url = url
        self._hasty = hasty
        self._verified = verified
        self._address, pinned_size, self.version = addresses.unpin(url)
        """`version` is the file's time or tag, once it is known."""
        self.size = pinned_size if size is None else size
        self.ignores_range = False
        self._host = urlsplit(url).netloc
        self._session = session or requests.Session()
        agent = re.sub(r"\(.*", lambda _: f"({contact})", user_agent()) if contact else user_agent()
        self._session.headers.update({"User-Agent": agent, "Accept-Encoding": "identity"})
        self._response: requests.Response | None = None
        self._aborted = threading.Event()

    def chunks(self, start: int = 0, end: int | None = None) -> Generator[tuple[int, bytes]]:
        """Consecutive bytes with their offsets. From a server that ignores Range, they are the whole file's."""
        position, failed = None, 0
        while True:
            if self._aborted.wait(max(_not_before.get(self._host, 0) - time.monotonic(), 0)):
                raise NetworkError(self.url, "the request was given up")
            try:
                with closing(self._request(start if position is None else position, end)) as chunks:
                    for offset, data in chunks:
                        seen = 0 if position is None else position - offset
                        if seen < len(data):
                            position, failed = offset + len(data), 0
                            yield offset + seen, data[seen:]
                return
            except Passing as error:
                failed += failures.TRIES_PER_SILENCE if error.strerror == failures.SILENT else 1
                self._back_off(error, failed)

    def measure(self) -> int:
        """The file's size. A server that does not tell it has to send the file."""
        if self.size is None:
            with closing(self.chunks(0, 1)) as chunks:
                for _ in chunks:
                    if self.size is not None and self.ignores_range:
                        break
        if self.size is None:
            raise NetworkError(self.url, "the server does not tell the file's size")
        return self.size

    def pinned(self) -> str:
        size = self.measure()
        return addresses.pin(self._address, size, self.version or "")

    def abort(self) -> None:
        """Wake the thread that waits for this connection."""
        self._aborted.set()
        if response := self._response:
            with suppress(OSError, ValueError, RuntimeError):  # it has just ended by itself
                response.raw.shutdown()

    def close(self) -> None:
        self._session.close()

    def _back_off(self, error: Passing, failed: int) -> None:
        answered = error.__cause__ is None
        if self._hasty and not error.retry_after:
            tries = failures.TRIES_UNREACHED if answered else failures.TRIES_HASTY
        else:
            reached = answered or self.version is not None
            tries = failures.TRIES if reached else failures.TRIES_UNREACHED
        if error.retry_after:
            _not_before[self._host] = time.monotonic() + error.retry_after
        if self._hasty and error.retry_after > failures.LONGEST_HASTY_WAIT:
            raise NetworkError(self.url, f"{error.strerror} and asks to be left alone for {error.retry_after:.0f} s")
        if failed >= tries or self._aborted.is_set():
            raise NetworkError(self.url, f"{error.strerror}, and trying again did not help") from None
        wait = max(failures.FIRST_WAIT * 2 ** (failed - 1), error.retry_after)
        log.log(logging.INFO if wait >= 4 else logging.DEBUG, "%s Trying again in %.1f s.", error, wait)
        self._aborted.wait(wait)

    def _request(self, start: int, end: int | None) -> Generator[tuple[int, bytes]]:
        wanted = {"Range": f"bytes={start}-{'' if end is None else end - 1}"}
        headers = wanted if (start or end is not None) and not self.ignores_range else {}
        try:
            with self._session.get(self._address, headers=headers, stream=True, timeout=TIMEOUT) as response:
                self._response = response
                offset = self._accept(response, start, bool(headers))
                while response.ok and (data := response.raw.read1(_READ_BYTES, decode_content=False)):
                    yield offset, data
                    offset += len(data)
        except _BROKEN as error:
            raise Passing(self.url, failures.root_cause(error)) from error
        except requests.RequestException as error:
            raise NetworkError(self.url, f"the request failed ({type(error).__name__})") from None
        finally:
            self._response = None
        if self.size is None:
            self.size = offset
        if offset < (self.size if end is None or self.ignores_range else min(end, self.size)):
            raise Passing(self.url, "the server ends the file early")

    def _accept(self, response: requests.Response, start: int, ranged: bool) -> int:
        """Where in the file the body begins."""
        status, headers = response.status_code, response.headers
        if status == 200:
            self.ignores_range |= ranged
            offset, size = 0, response.raw.length_remaining
        elif status in (206, 416) and (stated := _CONTENT_RANGE.match(headers.get("Content-Range", ""))):
            offset, size = int(stated[1] or start), int(stated[2])
        else:
            raise failures.refusal(self.url, status, headers.get("Retry-After", ""))
        if offset > start or (status == 206 and offset != start):
            raise NetworkError(self.url, "the server sends other bytes than those asked for")
        if None not in (size, self.size) and size != self.size:
            raise Changed(self.url, f"the file has {size:,} bytes instead of {self.size:,}")
        stamp = headers.get("ETag") or headers.get("Last-Modified", "")
        if status != 416:
            if self.version not in (None, stamp) and not self._verified:
                raise Changed(self.url, "the file changed while it was being read")
            self.version = stamp
        if size is not None:
            self.size = size
        return offset


def get(url: str, contact: str | None = None, hasty: bool = False, limit: int = 100_000_000) -> bytes:
    """A small file, such as a listing."""
    content = bytearray()
    with closing(Connection(url, contact=contact, hasty=hasty)) as connection, closing(connection.chunks()) as chunks:
        for _, data in chunks:
            content += data
            if len(content) > limit:
                raise NetworkError(url, f"the answer is longer than {limit:,} bytes")
    return bytes(content)
