"""What `split` notes about each file of the store."""

from collections.abc import Sequence
from typing import NamedTuple


class Part(NamedTuple):
    """One Parquet file of the store."""

    name: str
    size: int  # bytes of XML
    pages: int
    lowest: int  # page id
    highest: int
    ascending: bool
    newest: str = ""  # timestamp


def may_hold_repeats(parts: Sequence[Part]) -> list[int]:
    """The parts whose ids alone do not prove them free of repeats. A dump in page order has none."""
    suspects = {index for index, part in enumerate(parts) if not part.ascending}
    furthest = None
    for index in sorted(range(len(parts)), key=lambda index: parts[index].lowest):
        if furthest is not None and parts[index].lowest <= parts[furthest].highest:
            suspects |= {index, furthest}
        if furthest is None or parts[index].highest > parts[furthest].highest:
            furthest = index
    return sorted(suspects)
