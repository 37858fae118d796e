"""Following redirects to their end."""

import itertools
from functools import partial

import pyarrow.compute as pc

from dumpmill.engine.rows import read_rows
from dumpmill.wikipedia.catalogue.model import Dataset
from dumpmill.wikipedia.postprocess.rewrite import Context, Lookup, Rewrite, Table, replace_objects, with_column

# A page that was moved while the dump was written can leave its title in it twice.
_HOPS = "SELECT subject, min(object) AS object FROM redirects GROUP BY subject"
_CHAINED = """
    SELECT first.subject AS source, first.object AS target, true AS pending
    FROM redirects first SEMI JOIN redirects second ON first.object = second.subject"""
_DOUBLED = """
    SELECT first.source, coalesce(second.target, first.target) AS target, coalesce(second.pending, false) AS pending
    FROM chains first LEFT JOIN chains second ON first.target = second.source"""
_ENDS = """
    SELECT subject AS source, object AS target FROM redirects ANTI JOIN chains ON subject = chains.source
    UNION ALL
    SELECT source, object AS target FROM chains JOIN redirects ON target = subject WHERE NOT pending"""
_TARGETS = """
    SELECT DISTINCT shard, object AS key, target AS value FROM triples JOIN ends ON object = source ORDER BY shard"""


def redirected(context: Context, dataset: Dataset) -> Rewrite:
    """Each object that is a redirect gives way to the page that it finally leads to."""
    return partial(follow, context.once(targets, dataset.sources[0]))


def transitive(context: Context, dataset: Dataset) -> Rewrite:
    """Each redirect with the page that it finally leads to. Those that lead into a loop are left out."""
    query = "SELECT shard, subject AS key, target AS value FROM redirects JOIN ends ON subject = source ORDER BY shard"
    tables = {"redirects": context.tables["redirects"], "ends": context.once(ends)}
    return partial(replace_objects, Lookup(context.step.sql("transitive", query, tables)))


def ends(context: Context) -> list[str]:
    """The table of `source` and final `target`.

    Only the few redirects to redirects are followed in rounds, each of which doubles the distance covered. So a round
    that settles none leaves only loops.
    """
    sql = context.step.sql
    redirects = {"redirects": sql("hops", _HOPS, {"redirects": context.tables["redirects"]})}
    chains, pending = sql("chains-0", _CHAINED, redirects), None
    for round_number in itertools.count(1):
        chains = sql(f"chains-{round_number}", _DOUBLED, {"chains": chains})
        ((left,),) = read_rows(sql("pending", "SELECT count(*) AS n FROM chains WHERE pending", {"chains": chains}))
        if left in (0, pending):
            break
        pending = left
    return sql("ends", _ENDS, redirects | {"chains": chains})


def targets(context: Context, source: str) -> Lookup:
    tables = {"triples": context.tables[source], "ends": context.once(ends)}
    return Lookup(context.step.sql(f"targets-{source}", _TARGETS, tables))


def follow(lookup: Lookup, table: Table, shard: str) -> Table:
    sources, finals = lookup.of_shard(shard)
    replaced = finals.take(pc.index_in(table["object"], value_set=sources))
    return with_column(table, "object", pc.coalesce(replaced, table["object"]))
