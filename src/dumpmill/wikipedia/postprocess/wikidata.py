"""Each page's Wikidata item, from the wiki's `page_props` table."""

import logging
from functools import partial

from dumpmill.rdf.vocabulary import OWL, XSD
from dumpmill.wikipedia.catalogue.model import Dataset
from dumpmill.wikipedia.page_props import write_items
from dumpmill.wikipedia.postprocess.rewrite import Context, Lookup, Rewrite, Table, replace_objects, with_constant

log = logging.getLogger(__name__)

_ITEMS = f"""
    SELECT shard, subject AS key, '<http://www.wikidata.org/entity/' || min(item) || '>' AS value
    FROM pages JOIN items ON object = '"' || CAST(id AS VARCHAR) || '"^^{XSD.integer}'
    GROUP BY shard, subject ORDER BY shard"""


def wikidata_links(context: Context, dataset: Dataset) -> Rewrite:
    if context.page_props is None:
        log.warning("%s is empty, because wikipedia.page_props has no file for this language", dataset.name)
        return partial(_link, Lookup([]))
    items = f"{context.step.folder}/items.parquet"
    write_items(context.page_props, items)
    tables = {"pages": context.tables["page-ids"], "items": [items]}
    return partial(_link, Lookup(context.step.sql("items", _ITEMS, tables)))


def _link(items: Lookup, table: Table, shard: str) -> Table:
    return with_constant(replace_objects(items, table, shard), "predicate", OWL.sameAs)
