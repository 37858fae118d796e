"""Which shards still count, in a step that reads from the network and keeps no copy."""

import json
from collections.abc import Iterable, Mapping

from dumpmill import fingerprint, storage
from dumpmill.web.addresses import identity


def finished(folder: str) -> set[str]:
    return {name.removesuffix(".json") for name in storage.names_in(f"{folder}/records")}


def forget(folder: str, names: Iterable[str]) -> None:
    for name in finished(folder).intersection(names):
        storage.remove(_record(folder, name))


def forget_torn(folder: str) -> None:
    """The step repeats a shard whose record was cut short, and would wait for ever for bytes that nobody brings."""
    for name in finished(folder):
        try:
            json.loads(storage.read_bytes(_record(folder, name)))
        except ValueError:
            storage.remove(_record(folder, name))


def forget_replaced(folder: str, locations: Iterable[str]) -> None:
    """A run is planned without the network, so a step's key does not say which files its pinned URLs led to."""
    files = [identity(location) for location in locations if storage.is_http(location)]
    note = f"files-{fingerprint.key(files)}"
    if files and not (all(files) and note in storage.names_in(folder)):
        storage.remove(f"{folder}/records")
        storage.remove(folder)
        storage.open_write(f"{folder}/{note}").close()


def needed_from(folder: str, starts: Mapping[str, int], end: int) -> int:
    """`starts` has the first place that each shard reads."""
    return min((starts[name] for name in starts.keys() - finished(folder)), default=end)


def _record(folder: str, name: str) -> str:
    return f"{folder}/records/{name}.json"
