"""The triples that follow the last entity's: normalised values, and the groups of the sites."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from isal import igzip

from dumpmill import storage
from dumpmill.compression.parts import PartWriter
from dumpmill.engine import Record, Step
from dumpmill.wikidata.order import Scope
from dumpmill.wikidata.outputs.parts import records_with
from dumpmill.wikidata.rdf.normalised import Normaliser
from dumpmill.wikidata.rdf.sites import describe_site

_LINES_BYTES = 1 << 22


@dataclass(frozen=True)
class _Task:
    name: str
    size: int
    location: str


def write_ending(step: Step, scope: Scope, flavour: str, records: Sequence[Record]) -> tuple[list[str], int]:
    """Gives the parts, and how many triples they hold."""
    facts = {id: fact for record in reversed(records) for id, fact in record.result["facts"].items()}
    kind = f"{flavour}.unnormalised.gz"
    tasks = [
        _Task(scope.part(record.name, flavour), record.usage["input_bytes"], scope.part(record.prefix, kind))
        for record in (records_with(records, scope, kind) if facts else ())
    ]
    done = [record for record in step.run(partial(_normalise, Normaliser(facts)), tasks) if record.result["triples"]]
    parts, triples = [f"{record.prefix}.nt.gz" for record in done], sum(record.result["triples"] for record in done)
    sites = {site for record in records for site in record.result["scopes"][scope.name]["sites"].split()}
    if flavour == "full" and (groups := "".join(map(describe_site, sorted(sites)))):
        parts.append(f"{step.folder}/{scope.part('', 'sites.nt.gz')}")
        with PartWriter(parts[-1]) as writer:
            writer.write(groups.encode())
        triples += groups.count("\n")
    return parts, triples


def _normalise(normaliser: Normaliser, task: _Task, prefix: str) -> dict[str, Any]:
    triples = 0
    with storage.open_read(task.location) as file, igzip.open(file) as lines, PartWriter(f"{prefix}.nt.gz") as writer:  # type: ignore[no-untyped-call]
        while some := lines.readlines(_LINES_BYTES):
            text = b"".join(normaliser.triples(some))
            writer.write(text)
            triples += text.count(b"\n")
    return {"triples": triples}
