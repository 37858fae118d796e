"""What a step leaves behind: a record per finished shard, and a manifest per job that lists them."""

import json
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from dumpmill import storage
from dumpmill.engine.chores import on_own_cores


@dataclass(frozen=True)
class Record:
    name: str
    prefix: str
    """What the names of the shard's parts begin with."""
    result: dict[str, Any]
    """What the shard's function returned."""
    usage: dict[str, Any]
    """Where and when the shard ran, and what it cost."""


@dataclass(frozen=True)
class Manifest:
    key: str
    folder: str
    """Holds the parts."""
    records: list[Record]
    summary: dict[str, Any]
    paths: Sequence[Path]

    def discard(self, threads: int = 1) -> None:
        discard([self], threads)


def discard(manifests: Sequence[Manifest], threads: int) -> None:
    """Free the parts. Whatever points at a file goes before it, so a kill leaves nothing that dangles."""
    for path in (path for manifest in manifests for path in manifest.paths):
        path.unlink(missing_ok=True)
    _remove([f"{manifest.folder}/records" for manifest in manifests], threads)
    _remove([manifest.folder for manifest in manifests], threads)


def _remove(folders: Sequence[str], threads: int) -> None:
    """An object store deletes in bulk. On a disk, deleting takes about as long as copying."""
    local = [folder for folder in folders if not storage.is_url(folder) and Path(folder).is_dir()]
    files = [entry.path for folder in local for entry in os.scandir(folder) if entry.is_file()]
    on_own_cores(os.unlink, files, threads)
    for folder in folders:
        storage.remove(folder)


def write_manifest(path: Path, key: str, folder: str, records: Sequence[Record], summary: dict[str, Any]) -> None:
    shards = [{"name": record.name, "result": record.result, "usage": record.usage} for record in records]
    if not storage.is_url(folder):  # the next run may start from another folder
        folder = os.path.relpath(storage.absolute(folder), path.parent)
    storage.publish_json(path, {"key": key, "folder": folder, "shards": shards, "summary": summary})


def withdraw_manifests(folder: Path, key: str) -> None:
    """Those of a step's other slices would pass for finished if the key came back after its parts were freed."""
    for path in folder.glob("[0-9]*of*.json"):
        with suppress(FileNotFoundError):  # slices do this at the same time
            if json.loads(path.read_bytes())["key"] == key:
                path.unlink()


def read_manifests(paths: Sequence[Path]) -> Manifest:
    """Join the manifests of a step's slices, given in order, into one with the shards in their first order."""
    slices = [json.loads(path.read_bytes()) for path in paths]
    if not storage.is_url(folder := slices[0]["folder"]):
        folder = os.path.normpath(paths[0].parent.absolute() / folder)
    count = sum(len(piece["shards"]) for piece in slices)
    shards = (slices[index % len(slices)]["shards"][index // len(slices)] for index in range(count))
    records = [Record(prefix=f"{folder}/{shard['name']}", **shard) for shard in shards]
    return Manifest(slices[0]["key"], folder, records, slices[0]["summary"], paths)
