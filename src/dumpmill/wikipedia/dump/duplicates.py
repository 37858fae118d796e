"""Pages that a dump holds more than once: in overlapping files, or in a history that spans parts."""

from array import array
from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dumpmill import storage
from dumpmill.parquet import open_parquet

_ROWS_PER_PASS = 1_000_000


class Part(NamedTuple):
    """One Parquet file of the store."""

    name: str
    size: int  # bytes of XML
    pages: int
    lowest: int  # page id
    highest: int
    ascending: bool
    newest: str = ""  # timestamp


def superseded_rows(parts: Sequence[Part], paths: Sequence[str]) -> list[Sequence[int]]:
    """For each part, the rows whose page has a newer revision in another row, or the same in an earlier one."""
    superseded = [array("i") for _ in parts]
    suspects = _suspects(parts)
    if suspects:
        lowest = min(parts[index].lowest for index in suspects)
        width = max(parts[index].highest for index in suspects) - lowest + 1
        passes = -(-sum(parts[index].pages for index in suspects) // _ROWS_PER_PASS)
        for low, high in pairwise(lowest + width * step // passes for step in range(passes + 1)):
            near = {i: paths[i] for i in suspects if parts[i].lowest < high and parts[i].highest >= low}
            for index, row in _losers(near, low, high - 1):
                superseded[index].append(row)
    return list(superseded)


def _suspects(parts: Sequence[Part]) -> list[int]:
    """The parts whose ids alone do not prove them free of repeats. A dump in page order has none."""
    suspects = {index for index, part in enumerate(parts) if not part.ascending}
    furthest = None
    for index in sorted(range(len(parts)), key=lambda index: parts[index].lowest):
        if furthest is not None and parts[index].lowest <= parts[furthest].highest:
            suspects |= {index, furthest}
        if furthest is None or parts[index].highest > parts[furthest].highest:
            furthest = index
    return sorted(suspects)


def _losers(paths: dict[int, str], low: int, high: int) -> list[tuple[int, int]]:
    """The superseded rows among the pages from `low` to `high`, each as its part and its number."""
    chosen = {}
    for index, path in paths.items():
        ids = _ids(path)
        rows = np.flatnonzero((ids >= low) & (ids <= high))
        chosen[index] = rows, ids[rows]
    if not chosen:
        return []
    ordered = np.sort(np.concatenate([ids for _, ids in chosen.values()]))
    repeated = ordered[1:][ordered[1:] == ordered[:-1]]
    repeated = repeated[repeated > 0]  # programs that write exports give every page the id 0
    newest: dict[int, tuple[str, int, int, int]] = {}
    losers = []
    for index, (rows, ids) in chosen.items():
        is_repeated = np.isin(ids, repeated)
        if not is_repeated.any():
            continue
        timestamps, revisions = (column.to_pylist() for column in _columns(paths[index], "timestamp", "revision"))
        for row, page in zip(rows[is_repeated].tolist(), ids[is_repeated].tolist(), strict=True):
            version = timestamps[row], revisions[row], -index, -row
            if page in newest:
                loser, version = sorted((version, newest[page]))
                losers.append((-loser[2], -loser[3]))
            newest[page] = version
    return losers


def _ids(path: str) -> NDArray[np.int64]:
    return np.concatenate([np.from_dlpack(chunk) for chunk in _columns(path, "id")[0].chunks])


def _columns(path: str, *names: str) -> list[Any]:
    with storage.open_read(path) as file:
        return list(open_parquet(file).read(names, use_threads=False).columns)
