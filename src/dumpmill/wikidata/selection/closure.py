"""Closures, from the edges that one pass finds. A popular class costs no more than any other: edges join a frontier."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from dumpmill import storage
from dumpmill.config.wikidata import Ranks
from dumpmill.engine import Step
from dumpmill.parquet import open_parquet
from dumpmill.wikidata.outputs.arrow import TableWriter, numbers
from dumpmill.wikidata.selection.expression import Closure
from dumpmill.wikidata.selection.ids import IdSet, codes_of
from dumpmill.wikidata.selection.matching import Claims
from dumpmill.wikidata.shredding.memory import Numbers

Wanted = tuple[Closure, Ranks]

_NEXT = """
    SELECT DISTINCT frontier.closure, edges.child AS id
    FROM edges JOIN frontier ON edges.relation = frontier.relation AND edges.parent = frontier.id
"""


def relations_of(closures: Sequence[Wanted]) -> list[tuple[str, Ranks]]:
    return list(dict.fromkeys((closure.property, ranks) for closure, ranks in closures))


def edges_in(relations: Sequence[tuple[str, Ranks]], claims: Claims) -> Iterator[Mapping[str, Numbers]]:
    for relation, (property, ranks) in enumerate(relations):
        rows = claims.of(property, ranks)
        children, parents = claims.ids[claims.batch.statement_line[rows]], claims.values(rows).id_codes()
        valid = (children > 0) & (parents > 0)
        yield {"relation": np.full(valid.sum(), relation), "child": children[valid], "parent": parents[valid]}


def close(step: Step, closures: Sequence[Wanted], edges: list[str]) -> list[IdSet]:
    """Breadth first, all closures together."""
    relations = [relations_of(closures).index((closure.property, ranks)) for closure, ranks in closures]
    frontiers = [codes_of(closure.roots) for closure, _ in closures]
    reached = [IdSet([roots]) for roots in frontiers]
    # Thousands of small files would be opened again for each level.
    edges = edges and step.sql("edges", "SELECT * FROM edges ORDER BY relation, parent", {"edges": edges})
    while edges and any(map(len, frontiers)):
        writer = TableWriter(location := f"{step.folder}/frontier.parquet")
        for number, (relation, ids) in enumerate(zip(relations, frontiers, strict=True)):
            marks = {"closure": np.full(len(ids), number), "relation": np.full(len(ids), relation), "id": ids}
            writer.write({name: numbers(column) for name, column in marks.items()})
        writer.close()
        found: list[list[Numbers]] = [[np.empty(0, np.int64)] for _ in closures]
        for owners, ids in read_numbers(step.sql("level", _NEXT, {"edges": edges, "frontier": [location]})):
            for number, seen in enumerate(reached):
                found[number].append(ids[(owners == number) & ~seen.holds(ids)])
        frontiers = [np.concatenate(pieces) for pieces in found]
        for seen, ids in zip(reached, frontiers, strict=True):
            seen.add(ids)
    return reached


def read_numbers(files: Sequence[str]) -> Iterator[list[Any]]:
    """Batches of files whose columns hold 64-bit integers and no null."""
    for location in files:
        with storage.open_read(location) as file:
            for batch in open_parquet(file).iter_batches(1 << 21):
                yield [np.frombuffer(column.buffers()[1], np.int64, len(column)) for column in batch.columns]
