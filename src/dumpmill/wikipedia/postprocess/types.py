"""The type check: a mapped fact is set apart where the ontology rules out the class of its subject or its object."""

from collections import defaultdict
from functools import cache, partial
from typing import Literal

from dumpmill import columns
from dumpmill.wikipedia.catalogue.model import Dataset
from dumpmill.wikipedia.ontology.model import Ontology
from dumpmill.wikipedia.postprocess import redirects
from dumpmill.wikipedia.postprocess.rewrite import Context, Lookup, Rewrite, Table

Fault = Literal["domain", "range"]

_OBJECTS = "mappingbased-objects-uncleaned"
_CLASSES = """
    WITH mentioned AS (
        SELECT shard, subject AS resource FROM objects
        UNION
        SELECT shard, coalesce(target, object) AS resource FROM objects LEFT JOIN ends ON object = source
    )
    SELECT mentioned.shard, resource AS key, types.object AS value
    FROM mentioned JOIN types ON resource = types.subject ORDER BY mentioned.shard"""


def consistent(context: Context, dataset: Dataset) -> Rewrite:
    return _with_fault(context, None)


def disjoint_domain(context: Context, dataset: Dataset) -> Rewrite:
    return _with_fault(context, "domain")


def disjoint_range(context: Context, dataset: Dataset) -> Rewrite:
    return _with_fault(context, "range")


def _with_fault(context: Context, fault: Fault | None) -> Rewrite:
    assert context.ontology is not None
    return partial(_select, context.ontology, context.once(redirects.targets, _OBJECTS), context.once(_classes), fault)


def _classes(context: Context) -> Lookup:
    tables = {"objects": context.tables[_OBJECTS], "types": context.tables["instance-types"]}
    return Lookup(context.step.sql("classes", _CLASSES, tables | {"ends": context.once(redirects.ends)}))


def _select(ontology: Ontology, targets: Lookup, types: Lookup, fault: Fault | None, table: Table, shard: str) -> Table:
    table = redirects.follow(targets, table, shard)
    classes = defaultdict(set)
    for resource, its_class in zip(*(column.to_pylist() for column in types.of_shard(shard)), strict=True):
        classes[resource].add(its_class)

    @cache
    def excludes(bound: str, its_class: str) -> bool:
        related = ontology.related(its_class)
        return bound not in related and not ontology.disjoint(bound).isdisjoint(related)

    def ruled_out(resource: str, bound: str) -> bool:
        """With several classes, one that fits is enough."""
        return resource in classes and all(excludes(bound, its_class) for its_class in classes[resource])

    chosen = []
    triples = zip(*(table[name].to_pylist() for name in ("subject", "predicate", "object")), strict=True)
    for row, (subject, predicate, term) in enumerate(triples):
        known = ontology.properties.get(predicate)
        faults = {"domain": ruled_out(subject, known.domain), "range": ruled_out(term, known.range)} if known else {}
        if faults.get(fault) if fault else not any(faults.values()):
            chosen.append(row)
    return table.take(columns.integers(chosen))
