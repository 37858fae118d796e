"""Downloading one file, so that it appears under its name only once it is whole and right."""

import errno
import hashlib
import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import closing
from pathlib import Path

from dumpmill import storage
from dumpmill.download.checksums import Checksum
from dumpmill.download.draft import EARLIER, Draft
from dumpmill.download.mirrors import Copies, Mirror, in_turn
from dumpmill.download.pieces import Pieces
from dumpmill.download.transfer import Transfer, Unavailable, unavailable
from dumpmill.engine.progress import Progress, megabytes
from dumpmill.errors import DumpmillError
from dumpmill.web.addresses import identity, shown
from dumpmill.web.client import Connection
from dumpmill.web.failures import NetworkError

log = logging.getLogger(__name__)


class Mismatch(Unavailable):
    """What the mirrors deliver is not what was published."""

    differs = True


def download(url: str, target: Path, checksum: Checksum | None = None, contact: str | None = None) -> None:
    """Resumes, and does nothing if the target is there with that checksum."""
    download_copies({url: Mirror(contact=contact)}, target, checksum)


def download_copies(copies: Copies, target: Path, checksum: Checksum | None, size: int | None = None) -> None:
    """Get a file from all its mirrors at once. Only a checksum makes it safe to give more than one."""
    lock = storage.lock(target.with_name(f".{target.name}.lock"))
    try:
        if checksum and target.exists() and digest_of(target, checksum.algorithm) == checksum.digest:
            return
        version = checksum.digest if checksum else None
        if size is None or not checksum:
            size, pinned = measure(copies)
            if not checksum:
                (mirror,) = copies.values()
                copies, version = {pinned: mirror}, identity(pinned)
        with closing(Draft(target, Pieces(size), version)) as draft:
            if draft.witnesses:
                log.info("resuming %s at %d%%", target.name, 100 * len(draft.witnesses) // draft.pieces.count)
            _complete(draft, copies, checksum)
            draft.publish()
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            raise
        raise DumpmillError(
            f"The disk has no room for {target} ({megabytes(size or 0)}); free some and run again, which resumes."
        ) from None
    finally:
        os.close(lock)


def digest_of(path: Path, algorithm: str) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, algorithm).hexdigest()


def measure(copies: Copies) -> tuple[int, str]:
    """The size of a file on the first mirror that has it, and its URL there, pinned to this version of it."""
    failures = [mirror.fault for mirror in copies.values() if mirror.fault]
    for url, mirror, has_next in in_turn(copies):
        try:
            with mirror.slots, closing(Connection(url, contact=mirror.contact, hasty=has_next)) as connection:
                return connection.measure(), connection.pinned()
        except NetworkError as error:
            failures.append(error)
            if len(copies) > 1:
                mirror.report(error)
    raise unavailable(failures)


def _complete(draft: Draft, copies: Copies, checksum: Checksum | None) -> None:
    if _fill(draft, copies, {*copies, EARLIER}, checksum):
        return
    senders = sorted(shown(url) for url in set().union(*draft.witnesses.values()) & copies.keys())
    log.warning("the checksum does not match; looking for the wrong bytes")
    for trusted in _suspicions(draft, copies):
        try:
            if not _fill(draft, {url: copies[url] for url in copies if url in trusted}, trusted, checksum):
                continue
        except Unavailable:
            continue
        for url in draft.contradicted() & copies.keys():
            copies[url].report(NetworkError(url, "it serves wrong bytes"))
        return
    draft.discard()
    sources = " and ".join(senders or map(shown, copies))
    raise Mismatch(f"The bytes of {sources} do not match the published checksum; add a mirror or try again later.")


def _suspicions(draft: Draft, copies: Copies) -> Iterator[set[str]]:
    """A checksum does not say where the fault is. So do without each sender in turn, then trust each one alone."""
    shares = Counter(url for witnesses in draft.witnesses.values() for url in witnesses)
    for suspect, _ in reversed(shares.most_common()):
        if copies.keys() - {suspect}:
            yield {*copies, EARLIER} - {suspect}
    yield from ({url} for url in copies)


def _fill(draft: Draft, copies: Copies, trusted: set[str], checksum: Checksum | None) -> bool:
    """Fetch the pieces that no trusted sender vouches for, and tell whether the file is then right."""
    pieces = draft.pieces
    wanted = {index for index in range(pieces.count) if not draft.witnesses.get(index, set()) & trusted}
    progress = Progress(sum(map(pieces.bytes_in, wanted)))

    def keep(index: int, data: bytes, url: str) -> None:
        draft.keep(index, data, url)
        progress.advance(len(data))

    digest, hashed = checksum and hashlib.new(checksum.algorithm), 0
    with Transfer(copies, pieces, wanted, keep, verified=bool(checksum)) as transfer:
        for arrived in transfer.arrivals():
            while digest and hashed < arrived:
                digest.update(draft.read(hashed))
                hashed += 1
    return not (checksum and digest) or digest.hexdigest() == checksum.digest
