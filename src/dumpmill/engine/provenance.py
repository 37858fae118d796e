"""The fingerprint that each job's outputs were made with, and their sizes, kept in the folder that holds them.

Snakemake keeps its own under the current folder, where a fresh clone or a second one does not find it.
"""

import json
import os
from collections.abc import Sequence
from pathlib import Path

from dumpmill import fingerprint, storage
from dumpmill.folders import Folders


def remember(folders: Folders, outputs: Sequence[str], made_with: object) -> None:
    record = {"fingerprint": fingerprint.key(made_with), "sizes": _sizes(outputs)}
    storage.publish_json(_record(folders, outputs[0]), record)


def forget(folders: Folders, output: str) -> None:
    """Have the job of this first output run again."""
    _record(folders, output).unlink(missing_ok=True)


def is_outdated(folders: Folders, outputs: Sequence[str], wanted: object) -> bool:
    """Whether there are outputs, and they are not known to be as a job with this fingerprint left them."""
    if not (sizes := _sizes(outputs)):
        return False
    try:
        record = json.loads(_record(folders, outputs[0]).read_bytes())
    except (FileNotFoundError, ValueError):
        return True
    return record["fingerprint"] != fingerprint.key(wanted) or not sizes.items() <= record["sizes"].items()


def _sizes(outputs: Sequence[str]) -> dict[str, int]:
    """Of those that exist. A folder's leaves out what file managers and Snakemake hide in it."""
    sizes = {}
    for path in filter(Path.exists, map(Path, outputs)):
        files = path.glob("[!.]*") if path.is_dir() else [path]
        sizes[os.path.relpath(path, outputs[0])] = sum(file.stat().st_size for file in files)
    return sizes


def _record(folders: Folders, output: str) -> Path:
    # The inner folder counts, where one holds the other.
    roots = {folders.results: folders.state, folders.local_work: folders.shared_folder}
    names = {root: os.path.relpath(output, root) for root in roots}
    root = min(roots, key=lambda root: (names[root].startswith(".."), len(names[root])))
    return Path(roots[root], "made", f"{fingerprint.key(names[root])}.json")
