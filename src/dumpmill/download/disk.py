"""Whether a run will fit on its disks."""

import logging
import shutil
from collections import Counter
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from dumpmill import storage
from dumpmill.errors import DumpmillError

log = logging.getLogger(__name__)


def check_room(needs: Mapping[str, float], enforce: bool = True) -> None:
    """`needs` has the bytes that each folder will hold in the end. What it holds already is reused or replaced."""
    by_disk: Counter[int] = Counter()
    places: dict[int, Path] = {}
    for location, need in needs.items():
        if not storage.is_url(location):
            folder = Path(storage.absolute(location))
            place = next(path for path in (folder, *folder.parents) if path.exists())
            places.setdefault(disk := place.stat().st_dev, place)
            by_disk[disk] += max(round(need) - _used(folder), 0)
    for disk, need in by_disk.items():
        free = shutil.disk_usage(places[disk]).free
        estimate = f"about {_amount(need)} more on the disk of {places[disk]}, which has {_amount(free)} free"
        if enforce and need > free:
            raise DumpmillError(
                f"The run needs {estimate}; make room, move work or results, "
                "or try anyway with download.check_disk: false."
            )
        log.info("needs %s", estimate)


def _used(folder: Path) -> int:
    used = 0
    for path in folder.rglob("*"):
        with suppress(FileNotFoundError):
            used += 512 * path.lstat().st_blocks
    return used


def _amount(size: int) -> str:
    return f"{size / 1e9:,.1f} GB" if size >= 1e9 else f"{size / 1e6:,.1f} MB"
