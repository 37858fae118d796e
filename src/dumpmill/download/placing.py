"""Putting a download under `work`, which may be an object store."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dumpmill import storage
from dumpmill.download.files import download_copies
from dumpmill.download.published import Published
from dumpmill.download.site import DumpSite


@contextmanager
def staged(location: str, staging: Path) -> Iterator[Path]:
    """The local file to download to. Pieces arrive out of order, so a remote file is made in `staging` first."""
    if not storage.is_url(location):
        yield Path(storage.absolute(location))
        return
    path = staging / location.rpartition("/")[2]
    yield path
    if path.exists():
        with path.open("rb") as source, storage.open_write(location) as target:
            shutil.copyfileobj(source, target, 1 << 23)
        path.unlink()


def place(site: DumpSite, file: Published, location: str, staging: Path) -> None:
    with suppress(FileNotFoundError):
        if storage.is_url(location) and storage.size(location) == file.size:
            return
    with staged(location, staging) as path:
        download_copies(site.copies(file.dataset, file.path), path, file.checksum, file.size)
