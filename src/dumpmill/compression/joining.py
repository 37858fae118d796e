"""Joining parts into files without recompressing. Each part's place is worked out first, so all are copied at once."""

import itertools
import shutil
from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from copy import copy
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from isal import isal_zlib

from dumpmill import storage
from dumpmill.compression.packs import Packed, Part, open_part, part_size
from dumpmill.engine.chores import on_own_cores

if TYPE_CHECKING:
    from dumpmill.compression.bzip2.splicing import Blocks, Splicer


class Extent(NamedTuple):
    size: int
    """The bytes that a part adds to its file, without its ending."""
    ending: "Blocks | None" = None
    """The last bits of a bzip2 part."""


class Place(NamedTuple):
    part: Part
    draft: Path
    offset: int
    splicer: "Splicer | None"
    """As the bzip2 parts before this one leave it."""


def join_parts(parts: Sequence[str], target: Path, threads: int = 1) -> None:
    """Publish the parts as one file, which is valid even if there are none."""
    join_files({target: parts}, threads)


def join_files(files: Mapping[Path, Sequence[Part]], threads: int = 1) -> None:
    is_bzip2 = {part: target.suffix == ".bz2" for target, parts in files.items() for part in parts}
    extents: dict[Part, Extent] = {part: Extent(part.size) for part in is_bzip2 if isinstance(part, Packed)}
    unknown = [(part, bzip2) for part, bzip2 in is_bzip2.items() if bzip2 or part not in extents]
    extents.update(zip(dict(unknown), on_own_cores(_measure, unknown, threads), strict=True))
    with ExitStack() as publishing:
        places = [
            _lay_out(target.suffix, publishing.enter_context(storage.publish(target)), each, extents)
            for target, each in files.items()
        ]
        # File systems let one writer at a time into a file, so each task takes its turn at all of them.
        in_turn = [place for row in itertools.zip_longest(*places) for place in row if place]
        on_own_cores(_copy, in_turn, threads)


def _measure(task: tuple[Part, bool]) -> Extent:
    part, is_bzip2 = task
    if is_bzip2:
        from dumpmill.compression.bzip2.parts import measure_part  # needs NumPy

        return Extent(*measure_part(part))
    return Extent(part_size(part))


def _lay_out(suffix: str, draft: Path, parts: Sequence[Part], extents: Mapping[Part, Extent]) -> list[Place]:
    """Write all of the draft that is not in a part."""
    places, splicer = [], None
    with draft.open("wb") as file:
        if suffix == ".bz2":
            from dumpmill.compression.bzip2.parts import start_file

            splicer = start_file(file)
        elif suffix == ".gz" and not parts:
            file.write(isal_zlib.compress(b"", wbits=31))
        offset = file.tell()
        for part in parts:
            places.append(Place(part, draft, offset, splicer and copy(splicer)))
            size, ending = extents[part]
            offset += size + (len(splicer.add(ending)) if splicer and ending else 0)
        if splicer:
            file.seek(offset)
            file.write(splicer.finish())
    return places


def _copy(place: Place) -> None:
    with open_part(place.part) as part, place.draft.open("r+b") as file:
        file.seek(place.offset)
        if place.splicer:
            from dumpmill.compression.bzip2.parts import read_blocks

            file.writelines(map(place.splicer.add, read_blocks(part)))
        else:
            shutil.copyfileobj(part, file, 1 << 20)
