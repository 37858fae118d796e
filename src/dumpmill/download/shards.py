"""Which shards still count, in a step that reads from the network and keeps no copy."""

from collections.abc import Iterable, Mapping

from dumpmill import fingerprint, storage
from dumpmill.engine import Step
from dumpmill.web.addresses import identity


def forget_replaced(step: Step, locations: Iterable[str]) -> None:
    """A run is planned without the network, so a step's key does not say which files its pinned URLs led to."""
    files = [identity(location) for location in locations if storage.is_http(location)]
    note = f"files-{fingerprint.key(files)}"
    if files and not (all(files) and note in storage.names_in(step.folder)):
        step.records.remove_with_parts()
        storage.open_write(f"{step.folder}/{note}").close()


def needed_from(step: Step, starts: Mapping[str, int], end: int) -> int:
    """`starts` has the first place that each shard reads. A torn record would keep its shard waiting for ever."""
    return min((starts[name] for name in starts.keys() - step.records.names()), default=end)
