"""Copies of the inputs that a configuration gives as URLs."""

import re
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from dumpmill import fingerprint
from dumpmill.engine import Step


@dataclass(frozen=True)
class UrlCopy:
    url: str
    root: str
    """Each URL has a folder in it."""
    local_root: str
    witness: str | None = None
    """The file may be missing if this one is there, which shows that the address is right."""

    @property
    def key(self) -> str:
        return fingerprint.key(self.url)

    @property
    def location(self) -> str:
        return f"{self.root}/{self.key}/{_file_name(self.url)}"

    @property
    def manifest(self) -> str:
        return f"{self.local_root}/{self.key}/manifest/1of1.json"


def copy_url(step: Step, copy: UrlCopy, contact: str | None) -> None:
    # Planning imports this module, and a dry run should not wait for the client.
    from dumpmill.download.files import digest_of, download
    from dumpmill.download.placing import staged
    from dumpmill.download.transfer import Unavailable

    with staged(copy.location, step.manifest.parent) as path:
        try:
            download(copy.url, path, contact=contact)
        except Unavailable as error:
            if not (error.missing and copy.witness):
                raise
            path.unlink(missing_ok=True)
            download(copy.witness, path.with_name(_file_name(copy.witness)), contact=contact)
        about: dict[str, Any] = (
            {"sha256": digest_of(path, "sha256"), "size": path.stat().st_size} if path.exists() else {}
        )
    step.finish(**about)


def _file_name(url: str) -> str:
    return re.sub(r"[^\w.-]", "_", urlsplit(url).path.rpartition("/")[2])[-100:].lstrip(".") or "file"
