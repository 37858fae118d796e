"""One job of the workflow: runs the shards that are not finished yet, and writes the manifest."""

import json
import logging
import socket
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, Protocol, TypeVar

from dumpmill import storage
from dumpmill.engine.base import Settings, Tables, open_engine
from dumpmill.engine.journal import timed_pass
from dumpmill.engine.manifest import Record, withdraw_manifests, write_manifest
from dumpmill.engine.progress import Progress, megabytes
from dumpmill.engine.records import Records
from dumpmill.engine.tuning import tune_process
from dumpmill.engine.usage import Meter, Usage

log = logging.getLogger(__name__)


class Shard(Protocol):
    @property
    def name(self) -> str:
        """Unique within its step, and fit to begin a file name."""

    @property
    def size(self) -> int:
        """Bytes of input, for progress."""


S = TypeVar("S", bound=Shard)


@dataclass(frozen=True)
class StepPlan:
    title: str
    folder: str
    """The step's own place under `work`."""
    key: str
    """The fingerprint of its inputs, settings and code."""
    slices: int = 1


class Step:
    def __init__(self, plan: StepPlan, settings: Settings, manifest: Path, slice_index: int = 0) -> None:
        self.plan = plan
        self.settings = settings
        self.manifest = manifest
        self.slice_index = slice_index
        self.engine = open_engine(settings, plan.title)
        self._parts = f"{plan.folder}/parts/{plan.key}"
        self.folder = storage.absolute(self._parts)
        self.records = Records(self.folder)

    def run(self, function: Callable[[S, str], dict[str, Any]], shards: Sequence[S], basis: str = "") -> list[Record]:
        """Call `function(shard, prefix)` for this slice's unfinished shards, and return the slice's records.

        The function writes its parts to locations that begin with the prefix, and returns a little JSON.
        `basis` names whatever the parts depend on that only the job can know; shards of another basis are done again.
        """
        self._free_other_keys()
        shards = shards[self.slice_index :: self.plan.slices]
        records = self._finished(shards, basis)
        missing = [shard for shard in shards if shard.name not in records]
        self.records.forget(shard.name for shard in missing)  # one of another basis would outlive its parts
        if records:
            log.info("%d of %d shards were finished before", len(records), len(shards))
        size = sum(shard.size for shard in missing)
        progress, started = Progress(size), time.monotonic()
        task = partial(_run_shard, function, self.folder, basis)
        with timed_pass("map") as usages:
            for record in self.engine.map(task, missing, lambda index: progress.advance(missing[index].size)):
                records[record.name] = record
                usages.append(Usage(**record.usage))
        if missing:
            log.info("%s in %.1f s; shards: %d", megabytes(size), time.monotonic() - started, len(missing))
        return [records[shard.name] for shard in shards]

    def sql(self, name: str, query: str, tables: Tables) -> list[str]:
        """Run a query whose result is kept among this step's parts."""
        self._free_other_keys()
        with timed_pass("sql"):
            return self.engine.sql(query, tables, f"{self.folder}/{name}")

    def finish(self, records: Sequence[Record] = (), **summary: Any) -> None:
        self._free_other_keys()
        write_manifest(self.manifest, self.plan.key, self._parts, records, summary)

    def _free_other_keys(self) -> None:
        """Once the inputs have opened, and before the work, so that the disk never holds two generations."""
        for key in storage.names_in(f"{self.plan.folder}/parts"):
            if key != self.plan.key:
                withdraw_manifests(self.manifest.parent, key)
                Records(f"{self.plan.folder}/parts/{key}").remove_with_parts()

    def _finished(self, shards: Sequence[Shard], basis: str) -> dict[str, Record]:
        present = self.records.names()
        records = {}
        for name in (shard.name for shard in shards if shard.name in present):
            content = self.records.read(name)
            if content and content["basis"] == basis:
                records[name] = Record(name, f"{self.folder}/{name}", content["result"], content["usage"])
        return records


def _run_shard(function: Callable[[S, str], dict[str, Any]], folder: str, basis: str, shard: S) -> Record:
    prefix = f"{folder}/{shard.name}"
    tune_process()
    meter = Meter()
    try:
        result = function(shard, prefix)
    except Exception as error:
        error.add_note(f"shard {shard.name} on {socket.gethostname()}")
        raise
    usage = meter.read(shard.size)._asdict()
    content = json.dumps({"basis": basis, "result": result, "usage": usage})
    Records(folder).write(shard.name, content)
    # Read back, so that a fresh record and a kept one hold the same types.
    return Record(shard.name, prefix, json.loads(content)["result"], usage)
