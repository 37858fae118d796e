"""The fingerprint that each job's output was made with, kept in the folder that holds the output.

Snakemake keeps its own under the current folder, where a fresh clone or a second one does not find it.
"""

import os
from pathlib import Path

from dumpmill import fingerprint, storage
from dumpmill.config import Config


def remember(config: Config, output: str, made_with: object) -> None:
    with storage.publish(_record(config, output)) as draft:
        draft.write_text(fingerprint.key(made_with))


def is_outdated(config: Config, output: str, wanted: object) -> bool:
    """Whether the output exists, and is not known to have this fingerprint."""
    record = _record(config, output)
    return Path(output).exists() and not (record.exists() and record.read_text() == fingerprint.key(wanted))


def _record(config: Config, output: str) -> Path:
    # The inner folder counts, where one holds the other.
    roots = {config.results: config.state, config.local_work: config.shared_folder}
    names = {root: os.path.relpath(output, root) for root in roots}
    root = min(roots, key=lambda root: (names[root].startswith(".."), len(names[root])))
    return Path(roots[root], "made", fingerprint.key(names[root]))
