"""What each result was made from, so that one of an earlier run cannot pass as current.

It may have taken hours, and the run that outdates it may be a mere preview, so it is moved and not deleted.
"""

import hashlib
import json
import logging
import shutil
from collections.abc import Iterable
from pathlib import Path

from dumpmill import fingerprint, storage
from dumpmill.wikidata.order import Order, Scope

log = logging.getLogger(__name__)

_FILE, _OUTDATED = ".ledger.json", "outdated"


class Ledger:
    def __init__(self, order: Order) -> None:
        self._order, self._path = order, order.results / _FILE
        saved = json.loads(self._path.read_bytes() if self._path.exists() else b"{}")
        self._source: str = saved.get("source", "")
        self._results: dict[str, list[str]] = saved.get("results", {})
        self._contents = {scope.name: _content(scope) for scope in order.scopes}

    def begin(self, source: object) -> None:
        """Set aside what came from another source, or from a subset that now holds something else."""
        self._source = fingerprint.key(source)
        for name, (scope, made_from, content) in list(self._results.items()):
            if (made_from, content) != (self._source, self._contents.get(scope, content)):
                self.set_aside(name)
        self._save()

    def enter(self, scope: Scope, names: Iterable[str]) -> None:
        self._results |= {name: [scope.name, self._source, self._contents[scope.name]] for name in names}
        self._save()

    def set_aside(self, name: str) -> None:
        path, target, section = self._order.results / name, self._order.results / _OUTDATED / name, self._order.section
        inputs = [section.dump, *(subset.ids for subset in section.subsets.values() if subset.ids)]
        if path.resolve() in {Path(location).expanduser().resolve() for location in inputs}:
            return
        if self._results.pop(name, None) and path.exists():
            log.warning("%s is out of date, and was moved to %s", path, target)
            shutil.rmtree(target, ignore_errors=True)
            target.parent.mkdir(parents=True, exist_ok=True)
            path.replace(target)

    def _save(self) -> None:
        storage.publish_json(self._path, {"source": self._source, "results": self._results})


def _content(scope: Scope) -> str:
    """What decides a scope's entities, in whatever form they are written."""
    if not (subset := scope.subset):
        return ""
    ids = subset.ids and hashlib.sha256(storage.read_bytes(subset.ids)).hexdigest()
    return fingerprint.key(ids, subset.model_dump(exclude={"ids", "formats", "columns", "rdf", "tables", "queries"}))
