"""Detection by a Tika server that the user runs."""

import os
import time
from collections.abc import Iterator

from dumpmill.errors import DumpmillError, Setback
from dumpmill.webarchives.detection.containers import spooled
from dumpmill.webarchives.detection.registry import normal_type
from dumpmill.webarchives.reading.volumes import RETRY_SECONDS, public_name


class TikaServer:
    def __init__(self, url: str) -> None:
        os.environ["TIKA_LOG_FILE"] = ""  # or importing it leaves a log in the shared temporary folder
        from tika import tika

        tika.TikaClientOnly = True  # or it would download a jar and start a server of its own
        self._call, self._url = tika.callServer, url.rstrip("/")

    def __call__(self, payload: bytes, rest: Iterator[bytes] | None = None, /) -> str:
        with spooled(payload, rest) as file:
            answer = self._ask("put", "/detect/stream", file.read())
        if not (mime := normal_type(answer)):
            raise DumpmillError(f"{public_name(self._url)} is no Tika server, for it answers {answer[:40]!r}.")
        return mime

    def version(self) -> str:
        return self._ask("get", "/version", None).strip()[:100]

    def _ask(self, verb: str, path: str, body: bytes | None) -> str:
        """A Tika server restarts itself now and then, so failures are tried again."""
        for pause in (*RETRY_SECONDS, 0):
            try:
                options = {"verify": True, "allow_redirects": False}
                status, text = self._call(verb, self._url, path, body, {"Accept": "text/plain"}, requestOptions=options)
            except OSError as error:
                cause = f"cannot be reached ({type(error).__name__})"
            else:
                if status == 200:
                    return str(text)
                cause = f"answers {status} to {path}"
                if status < 500:
                    break
            time.sleep(pause)
        raise Setback(f"The Tika server at {public_name(self._url)} {cause}.")
