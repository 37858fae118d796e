"""Putting a download under `work`, which may be an object store."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from dumpmill import storage
from dumpmill.download.files import Mismatch, download_copies, measure
from dumpmill.download.mirrors import Copies, in_turn
from dumpmill.download.published import Published
from dumpmill.download.site import DumpSite
from dumpmill.download.transfer import Unavailable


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
    copies = site.copies(file.dataset, file.path)
    with staged(location, staging) as path:
        try:
            download_copies(copies, path, file.checksum, file.size)
        except Mismatch:
            if not _try_other_sizes(copies, file, path):
                raise


def _try_other_sizes(copies: Copies, file: Published, path: Path) -> bool:
    """Where no size is published it is the first mirror's, whose file may be cut short."""
    tried = {file.size}
    for url, mirror, _ in in_turn(copies):
        with suppress(Unavailable):
            if (size := measure({url: mirror})[0]) not in tried:
                tried.add(size)
                download_copies(copies, path, file.checksum, size)
                return True
    return False
