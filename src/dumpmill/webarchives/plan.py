"""What a configuration asks of each collection, and the fingerprints of its steps. Nothing here opens an archive."""

from functools import cached_property
from pathlib import Path

from dumpmill import fingerprint
from dumpmill.config import Config
from dumpmill.config.webarchives import Webarchives
from dumpmill.engine import StepPlan
from dumpmill.errors import DumpmillError
from dumpmill.webarchives import order
from dumpmill.webarchives.listing import Listing

_UNKNOWN_BYTES = 1e9


class CollectionPlan:
    """A step's key says which of its parts stay valid, and so leaves the files out. Its fingerprint covers them."""

    def __init__(self, config: Config, section: Webarchives, name: str) -> None:
        self._config, self._section = config, section
        results, downloads = Path(config.results, "webarchives", name), Path(config.local_work, "registry")
        self.order = order.Order(name, section, results, downloads)

    @cached_property
    def listing(self) -> StepPlan:
        return self._step("list", _code("dumpmill.webarchives.shards"))

    @cached_property
    def profile(self) -> StepPlan:
        code = _code("dumpmill.webarchives.profile")
        return self._step("profile", fingerprint.key(code, self._section.records), self._config.slices)

    @cached_property
    def merge(self) -> StepPlan:
        return self._step("merge", self.profile.key)

    @cached_property
    def listing_fingerprint(self) -> str:
        section = self._section
        registries = [fingerprint.of_input(each) for each in (section.registry, section.custom_registry) if each]
        detector = section.tika_server if section.detector == "tika-server" else section.containers
        code = _code("dumpmill.webarchives.layout")
        found = self._found
        files = (
            found if isinstance(found, str) else ([file.identity for file in found.files], found.ignored, found.unread)
        )
        return fingerprint.key(files, section.paths_base, registries, detector, self._config.on_error, code)

    @cached_property
    def profile_fingerprint(self) -> str:
        return fingerprint.key(self.listing_fingerprint, self.profile.key)

    @cached_property
    def merge_fingerprint(self) -> str:
        code = _code("dumpmill.webarchives.merge")
        return fingerprint.key(self.profile_fingerprint, code)

    @cached_property
    def expected_bytes(self) -> float:
        files = [] if isinstance(self._found, str) else self._found.files
        return self.remote_bytes + sum(file.weight for file in files)

    @cached_property
    def remote_bytes(self) -> float:
        """A guess at what only the network can tell."""
        if isinstance(found := self._found, str):
            return 0
        return _UNKNOWN_BYTES * (sum(file.size is None for file in found.files) + 1000 * len(found.unread))

    @cached_property
    def _found(self) -> Listing | str:
        try:
            return Listing(self.order.locations, self._section.paths_base, online=False)
        except (DumpmillError, OSError) as error:
            return str(error)  # for this collection's own job to report

    def _step(self, name: str, key: str, slices: int = 1) -> StepPlan:
        collection = self.order.name
        return StepPlan(f"{name} {collection}", f"{self._config.work}/webarchives/{collection}/{name}", key, slices)


def plan_collections(config: Config) -> dict[str, CollectionPlan]:
    section = config.webarchives
    return {name: CollectionPlan(config, section, name) for name in section.collections} if section else {}


def result_names(config: Config) -> list[str]:
    records = [order.RECORDS] if config.webarchives and config.webarchives.records else []
    reports = [order.ERRORS, order.SOURCE, order.THROUGHPUT, order.STATISTICS]
    return [order.DISTRIBUTION, *order.BREAKDOWNS.values(), *records, *reports]


def _code(module: str) -> str:
    return fingerprint.of_code(module, without=("dumpmill.download", "dumpmill.web."))
