"""Each raw infobox property's definition, once for the whole wiki."""

from functools import partial

from dumpmill import columns
from dumpmill.wikipedia.catalogue.model import Dataset
from dumpmill.wikipedia.extractors.infobox import definition
from dumpmill.wikipedia.postprocess.rewrite import Context, Lookup, Rewrite, Table, with_column
from dumpmill.wikipedia.wiki import Wiki

_FIRST_SHARDS = """
    SELECT min(shard) AS shard, predicate AS key, predicate AS value FROM triples GROUP BY predicate ORDER BY shard"""


def definitions(context: Context, dataset: Dataset) -> Rewrite:
    """A property is defined where the dump first uses it."""
    files = context.step.sql("first-uses", _FIRST_SHARDS, {"triples": context.tables[dataset.sources[0]]})
    return partial(_define, context.wiki, Lookup(files))


def _define(wiki: Wiki, first_shards: Lookup, table: Table, shard: str) -> Table:
    undefined = set(first_shards.of_shard(shard)[0].to_pylist())
    rows, triples = [], []
    for row, predicate in enumerate(table["predicate"].to_pylist()):
        if predicate in undefined:
            undefined.remove(predicate)
            for triple in definition(wiki, predicate):
                rows.append(row)
                triples.append(triple)
    table = table.take(columns.integers(rows))
    for place, name in enumerate(("subject", "predicate", "object")):
        table = with_column(table, name, columns.strings([triple[place].encode() for triple in triples]))
    return table
