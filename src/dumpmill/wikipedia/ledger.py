"""What a language's published datasets were made from, so that a change redoes only those that it affects.

Snakemake deletes all outputs of `merge` before it runs. So `extract` keeps hard links to the files that are still
right among its parts, and `merge` links them back.
"""

import json
import os
from contextlib import suppress
from pathlib import Path
from typing import TypedDict

from dumpmill import storage
from dumpmill.wikipedia.catalogue.model import Dataset
from dumpmill.wikipedia.order import Order


class Entry(TypedDict):
    key: str
    dump: str
    counts: dict[str, int]
    sizes: dict[str, int]
    """Of each of the dataset's files, by name."""


def read_ledger(order: Order) -> dict[str, Entry]:
    return dict(json.loads(order.ledger.read_bytes())) if order.ledger.exists() else {}


def write_ledger(order: Order, entries: dict[str, Entry]) -> None:
    storage.publish_json(order.ledger, entries)


def keep(order: Order, dataset: Dataset, entry: Entry | None, parts: str) -> bool:
    """Keep a published dataset among a step's parts, if it is still right and can be linked there."""
    if kept_counts(dataset, parts) is not None:
        return True
    if entry is None or entry["key"] != order.datasets[dataset] or storage.is_url(parts):
        return False
    folder = Path(parts, "kept")
    folder.mkdir(parents=True, exist_ok=True)
    try:
        for name in order.files(dataset):
            if (order.results / name).stat().st_size != entry["sizes"].get(name):
                return False
            with suppress(FileExistsError):
                os.link(order.results / name, folder / name)
    except OSError:
        return False  # deleted, or on another file system
    with suppress(FileNotFoundError):  # another slice published the same at the same moment
        storage.publish_json(folder / f"{dataset.name}.json", entry["counts"])
    return True


def kept_counts(dataset: Dataset, parts: str) -> dict[str, int] | None:
    path = Path(parts, "kept", f"{dataset.name}.json")
    return dict(json.loads(path.read_bytes())) if path.exists() else None


def restore(parts: str, target: Path) -> None:
    with storage.publish(target) as draft:
        os.link(Path(parts, "kept", target.name), draft)
    target.touch()
