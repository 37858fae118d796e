"""Fair shares of a standalone cluster, whose master serves applications strictly in turn.

The drivers of a run post what they hold and want in a shared folder. All work out the same shares from it.
"""

import json
import time
import uuid
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from dumpmill import storage

_SECONDS_UNTIL_STALE = 30


class Claim(NamedTuple):
    """In executors."""

    held: int
    wanted: int


def fair_shares(claims: Mapping[str, Claim], total: int) -> dict[str, int]:
    """Deal the executors out one by one, in the order of the names, to those who want more."""
    shares = dict.fromkeys(sorted(claims), 0)
    while total and (wanting := [name for name in shares if shares[name] < claims[name].wanted][:total]):
        total -= len(wanting)
        for name in wanting:
            shares[name] += 1
    return shares


class Board:
    def __init__(self, folder: Path) -> None:
        self._path = folder / f"{time.time_ns()}-{uuid.uuid4().hex[:8]}.json"
        self._total = 0

    def post(self, claim: Claim) -> int | None:
        """Returns this driver's share if another has less than its own, and None while nobody is short."""
        storage.publish_json(self._path, claim)
        claims = self._claims()
        # Somebody waits only if the cluster is full, so the most that was ever held is its size.
        self._total = max(self._total, sum(each.held for each in claims.values()))
        shares = fair_shares(claims, self._total)
        own = shares.pop(self._path.name)
        return own if any(claims[name].held < share for name, share in shares.items()) else None

    def leave(self) -> None:
        self._path.unlink(missing_ok=True)

    def _claims(self) -> dict[str, Claim]:
        now = self._path.stat().st_mtime  # by the file server's clock, since those of the nodes may differ
        claims = {}
        for path in self._path.parent.glob("[0-9]*.json"):
            with suppress(FileNotFoundError):
                if now - path.stat().st_mtime < _SECONDS_UNTIL_STALE:
                    claims[path.name] = Claim(*json.loads(path.read_bytes()))
                else:
                    path.unlink()
        return claims
