"""The step that runs the queries, and writes their results in parallel."""

import logging
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import pyarrow.parquet

from dumpmill import storage
from dumpmill.compression.joining import join_parts
from dumpmill.compression.parts import PartWriter
from dumpmill.engine import Step
from dumpmill.engine.progress import megabytes
from dumpmill.parquet import open_parquet
from dumpmill.query.answers import write_sparql
from dumpmill.query.batches import delimited_batch, json_objects
from dumpmill.query.cells import delimited_lines
from dumpmill.query.results import Choice
from dumpmill.query.sparql import Sparql
from dumpmill.query.store import open_store
from dumpmill.query.text import QueryText
from dumpmill.terminal import counted
from dumpmill.wikidata.ledger import Ledger
from dumpmill.wikidata.order import QUERY_SUFFIXES, Order, Query, Scope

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
            for suffix in set(QUERY_SUFFIXES) - {query.suffix}:
                ledger.set_aside(replace(query, suffix=suffix).file(scope))
            ledger.enter(scope, [query.file(scope)])
            target = order.results / query.file(scope)
            if query.stores:
                _ask_store(order, scope, query, Path(query.stores), target)
                size = megabytes(target.stat().st_size)
            else:
                sources = {name: tables[name] for name in query.sources}
                files = step.sql(scope.part("", query.name), query.text, sources)
                tables.setdefault(query.name, files)
                size = counted(_publish(step, scope, query, files, target), "row")
            log.info("%s: %s in %.1f s", query.file(scope), size, time.monotonic() - started)
    storage.remove(step.folder)


def _ask_store(order: Order, scope: Scope, query: Query, stores: Path, target: Path) -> None:
    """The store is the one that `dumpmill query` uses for the same RDF."""
    results = order.results.parent
    flavours = ["full" if "full" in (scope.products.rdf or ()) else "truthy"]
    choice = Choice(results, subsets=[scope.name]) if scope.subset else Choice(results, flavours=flavours)
    checked = Sparql(QueryText(query.text, scope.products.queries[query.name]))
    with open_store(choice.rdf(), stores) as store, storage.publish(target) as draft, draft.open("wb") as file:
        write_sparql(checked.run(store), "nt" if query.suffix == "nt" else "tsv", checked.prefixes, file)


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
    nested = query.suffix == "jsonl"
    header = f"{step.folder}/{scope.part('header', query.name)}"
    with PartWriter(f"{header}.text") as writer:
        writer.write(b"" if nested else delimited_lines([metadata.schema.to_arrow_schema().names], "\t"))
    # Not kept as finished shards, because a query may order its rows otherwise when it runs again.
    rows = sum(step.engine.map(partial(_render, step.folder, nested), tasks))
    join_parts([f"{header}.text", *(f"{step.folder}/{task.name}.text" for task in tasks)], target)
    return rows


def _render(folder: str, nested: bool, task: _Task) -> int:
    rows = 0
    with storage.open_read(task.location) as file, PartWriter(f"{folder}/{task.name}.text") as writer:
        for batch in open_parquet(file).iter_batches(1 << 14, task.groups, use_threads=False):
            writer.write(json_objects(batch, b"\n") if nested else delimited_batch(batch, "\t"))
            rows += len(batch)
    return rows
