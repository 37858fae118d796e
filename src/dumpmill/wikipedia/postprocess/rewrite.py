"""What a post-processing function is given, and what it answers with."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, TypeVar

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dumpmill import columns, storage
from dumpmill.engine import Step
from dumpmill.parquet import open_parquet
from dumpmill.wikipedia.wiki import Wiki

if TYPE_CHECKING:
    from dumpmill.wikipedia.ontology.model import Ontology

T = TypeVar("T")
Table = Any
"""A `pyarrow.Table`."""


@dataclass
class Context:
    step: Step
    wiki: Wiki
    page_props: str | None = None
    ontology: "Ontology | None" = None
    tables: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The files of each staged dataset, one for each shard."""
    _made: dict[object, Any] = field(default_factory=dict)

    def once(self, make: Callable[..., T], *arguments: str) -> T:
        """`make(self, *arguments)`, shared by all datasets that ask for it."""
        if (make, arguments) not in self._made:
            self._made[make, arguments] = make(self, *arguments)
        made: T = self._made[make, arguments]
        return made


class Lookup:
    """A query's rows of `shard`, `key` and `value`, ordered by shard, of which each task reads only its own."""

    def __init__(self, files: Sequence[str]) -> None:
        self._groups: list[tuple[str, int, str, str]] = []
        for location in files:
            with storage.open_read(location) as file:
                metadata = pq.read_metadata(file)
            for number in range(metadata.num_row_groups):
                if (group := metadata.row_group(number)).num_rows:
                    shards = group.column(0).statistics
                    self._groups.append((location, number, shards.min, shards.max))

    def of_shard(self, shard: str) -> tuple[Any, Any]:
        """The keys and the values, as Arrow arrays."""
        (name,) = nothing = columns.strings([shard.encode()])
        keys, values = [nothing[:0]], [nothing[:0]]
        for location, number, first, last in self._groups:
            if first <= shard <= last:
                with storage.open_read(location) as file:
                    rows = open_parquet(file).read_row_group(number, use_threads=False)
                rows = rows.filter(pc.equal(rows["shard"], name))
                keys += rows["key"].chunks
                values += rows["value"].chunks
        return pa.concat_arrays(keys), pa.concat_arrays(values)


Rewrite = Callable[[Table, str], Table]
"""From a shard's table of a dataset's first source, and the shard's name, to its table of the dataset."""


def with_column(table: Table, name: str, values: Any) -> Table:
    return table.set_column(table.schema.get_field_index(name), name, values)


def with_constant(table: Table, name: str, term: str) -> Table:
    return with_column(table, name, pa.repeat(columns.strings([term.encode()])[0], len(table)))


def replace_objects(lookup: Lookup, table: Table, shard: str) -> Table:
    """The triples whose subject is a key, each with that key's value as its object."""
    keys, values = lookup.of_shard(shard)
    return with_column(table, "object", values.take(pc.index_in(table["subject"], value_set=keys))).drop_null()
