"""The type check: a mapped fact is set apart where the ontology rules out the class of its subject or its object."""

from collections import defaultdict
from functools import partial

from dumpmill import columns
from dumpmill.wikipedia.catalogue.model import Dataset
from dumpmill.wikipedia.ontology.consistency import Fault, TypeCheck
from dumpmill.wikipedia.ontology.model import Ontology
from dumpmill.wikipedia.postprocess import redirects
from dumpmill.wikipedia.postprocess.rewrite import Context, Lookup, Rewrite, Table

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
    classes: dict[str, set[str]] = defaultdict(set)
    for resource, its_class in zip(*(column.to_pylist() for column in types.of_shard(shard)), strict=True):
        classes[resource].add(its_class)

    check = TypeCheck(ontology, classes.get)
    triples = zip(*(table[name].to_pylist() for name in ("subject", "predicate", "object")), strict=True)
    found = (check.faults(*triple) for triple in triples)
    chosen = [row for row, faults in enumerate(found) if (fault in faults if fault else not faults)]
    return table.take(columns.integers(chosen))
