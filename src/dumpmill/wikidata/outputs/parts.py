"""Finding a scope's parts among the records of a scan."""

from collections.abc import Sequence

from dumpmill.engine import Record
from dumpmill.wikidata.order import Scope


def records_of(records: Sequence[Record], scope: Scope) -> list[Record]:
    return [record for record in records if scope.name in record.result["scopes"]]


def records_with(records: Sequence[Record], scope: Scope, kind: str) -> list[Record]:
    return [record for record in records_of(records, scope) if kind in record.result["scopes"][scope.name]["parts"]]


def parts_of(records: Sequence[Record], scope: Scope, kind: str) -> list[str]:
    return [scope.part(record.prefix, kind) for record in records_with(records, scope, kind)]
