"""The step that runs the queries, and writes their results in parallel."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import pyarrow.parquet

from dumpmill import storage
from dumpmill.compression.joining import join_parts
from dumpmill.compression.parts import PartWriter
from dumpmill.engine import Step
from dumpmill.parquet import open_parquet
from dumpmill.wikidata.ledger import Ledger
from dumpmill.wikidata.order import Order, Query, Scope
from dumpmill.wikidata.queries.rendering import json_lines, tsv_header, tsv_lines

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class _Task:
    name: str
    size: int
    location: str
    groups: list[int]


def run_queries(step: Step, order: Order, queries: Mapping[str, Sequence[Query]]) -> None:
    """`queries` has each scope's by its name."""
    ledger = Ledger(order)
    for scope in order.scopes:
        tables = {
            table: [str(path.absolute()) for path in sorted((order.results / folder).glob("*.parquet"))]
            for table, folder in scope.table_folders.items()
        }
        for query in queries.get(scope.name, ()):
            started = time.monotonic()
            files = step.sql(scope.part("", query.name), query.text, {name: tables[name] for name in query.sources})
            tables.setdefault(query.name, files)
            ledger.set_aside(replace(query, nested=not query.nested).file(scope))
            ledger.enter(scope, [query.file(scope)])
            rows = _publish(step, scope, query, files, order.results / query.file(scope))
            log.info("%s: %s rows in %.1f s", query.file(scope), f"{rows:,}", time.monotonic() - started)
    storage.remove(step.folder)


def _publish(step: Step, scope: Scope, query: Query, files: Sequence[str], target: Path) -> int:
    tasks: list[_Task] = []
    for location in files:
        with storage.open_read(location) as file:
            metadata = pyarrow.parquet.read_metadata(file)
        groups, size = [], 0
        for group in range(metadata.num_row_groups):
            groups.append(group)
            size += metadata.row_group(group).total_byte_size
            if size >= step.settings.shard_bytes // 4 or group == metadata.num_row_groups - 1:
                tasks.append(_Task(scope.part(f"{len(tasks):06}", query.name), size, location, groups))
                groups, size = [], 0
    header = f"{step.folder}/{scope.part('header', query.name)}"
    with PartWriter(f"{header}.text") as writer:
        writer.write(b"" if query.nested else tsv_header(metadata.schema.to_arrow_schema().names))
    # Not kept as finished shards, because a query may order its rows otherwise when it runs again.
    rows = sum(step.engine.map(partial(_render, step.folder, query.nested), tasks))
    join_parts([f"{header}.text", *(f"{step.folder}/{task.name}.text" for task in tasks)], target)
    return rows


def _render(folder: str, nested: bool, task: _Task) -> int:
    rows = 0
    render: Any = json_lines if nested else tsv_lines
    with storage.open_read(task.location) as file, PartWriter(f"{folder}/{task.name}.text") as writer:
        for batch in open_parquet(file).iter_batches(1 << 14, task.groups, use_threads=False):
            writer.write(render(batch))
            rows += len(batch)
    return rows
