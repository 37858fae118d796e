"""What a configuration asks of each language, and the fingerprints of its steps. Nothing here opens a dump."""

from collections import defaultdict
from functools import cache, cached_property
from pathlib import Path

from dumpmill import fingerprint, storage
from dumpmill.config import Config
from dumpmill.config.wikipedia import Override, Wikipedia
from dumpmill.engine import StepPlan
from dumpmill.errors import DumpmillError
from dumpmill.wikipedia import languages, sites
from dumpmill.wikipedia.catalogue import DATASETS, SETS, select, with_sources
from dumpmill.wikipedia.catalogue.model import CUSTOM, EXTRACTORS, POSTPROCESS, Dataset, Extractor
from dumpmill.wikipedia.order import ERRORS, SOURCE, STATISTICS, Order

_XML_PER_COMPRESSED_BYTE = 4.5
# The steps import these for some datasets only.
_OPTIONAL = tuple(f"dumpmill.wikipedia.{name}" for name in ("catalogue", "custom", "ontology"))


class LanguagePlan:
    def __init__(self, config: Config, section: Wikipedia, code: str) -> None:
        override = section.overrides.get(code, Override())
        self._config = config
        self._patterns = section.dumps.get(code, [])
        self._siteinfo = section.siteinfo.get(code)
        self.code = code
        self._page_props = section.page_props.get(code)
        self._section = section
        self.datasets = select(tuple(override.datasets or section.datasets)) + _own_datasets(section)
        self.formats = tuple(override.formats or section.formats)
        self.slices = override.slices or config.slices
        needed = {each.extractor for dataset in self.datasets for each in with_sources(dataset)}
        self.extractors = [extractor for extractor in EXTRACTORS if extractor in needed]
        self.postprocesses = POSTPROCESS in needed
        mapped = [dataset.name for dataset in self.datasets if any(each.mapped for each in with_sources(dataset))]
        self.mapped = bool(mapped)
        self._mappings = f"{section.mappings}/Mapping_{sites.resolve(code) or code}.xml"
        if mapped and not (section.ontology and section.mappings):
            raise DumpmillError(f"In the configuration, {mapped[0]} needs wikipedia.ontology and wikipedia.mappings.")

    @property
    def files(self) -> tuple[str, ...]:
        """The names of the results."""
        return (*(name for dataset in self.datasets for name in self.order.files(dataset)), ERRORS, SOURCE, STATISTICS)

    @cached_property
    def order(self) -> Order:
        return Order(
            self.code,
            tuple(map(storage.absolute, self._dumps)),
            self._siteinfo and storage.absolute(self._siteinfo),
            self._page_props and storage.absolute(self._page_props),
            storage.absolute(str(self._section.ontology)) if self.mapped else None,
            storage.absolute(self._mappings) if self.mapped else None,
            {dataset: self._dataset_key(dataset) for dataset in self.datasets},
            self.formats,
            Path(self._config.results, "wikipedia", self.code),
            Path(self._config.state, "wikipedia", f"{self.code}.json"),
            Path(self._config.local_work, "wikipedia", self.code, "kept"),
        )

    @cached_property
    def xml_bytes(self) -> float:
        """About how much XML the dump holds. A dump that is not at hand is taken to be large."""
        sizes = [(stamp[0], stamp[1] if len(stamp) > 1 else 1e11) for stamp in self._stamps]
        return sum(size * (1 if name.endswith(".xml") else _XML_PER_COMPRESSED_BYTE) for name, size in sizes)

    @cached_property
    def split(self) -> StepPlan:
        return self._step(
            "split",
            self._stamps,
            self._siteinfo and fingerprint.of_input(self._siteinfo),
            self._config.shard_bytes,
            self._config.on_error,
            fingerprint.of_code("dumpmill.wikipedia.dump.split"),
            _site_facts(self.code),
            slices=self.slices,
        )

    @cached_property
    def redirects(self) -> StepPlan:
        return self._step("redirects", self.split.key, fingerprint.of_code("dumpmill.wikipedia.redirects"))

    def extract(self, extractor: Extractor) -> StepPlan:
        keys = [self.order.datasets[dataset] for dataset in self.order.depending_on(extractor)]
        return self._step(f"extract_{extractor.name}", keys, self.formats, slices=self.slices)

    @cached_property
    def postprocess(self) -> StepPlan:
        keys = [self.order.datasets[dataset] for dataset in self.order.datasets_of(POSTPROCESS)]
        return self._step("postprocess", keys, self.formats)

    @cached_property
    def merge(self) -> StepPlan:
        # Covers every earlier step, whose own outputs may be long deleted.
        code = fingerprint.of_code("dumpmill.wikipedia.merge")
        return self._step("merge", list(self.order.datasets.values()), self.formats, code)

    def _dataset_key(self, dataset: Dataset) -> str:
        ingredients: list[object] = [self.split.key, dataset.name, dataset.function, dataset.namespaces]
        ingredients.append(fingerprint.of_code("dumpmill.wikipedia.extract", without=_OPTIONAL))
        if dataset.extractor == CUSTOM:
            ingredients += fingerprint.of_input(dataset.function), fingerprint.of_code("dumpmill.wikipedia.custom")
        else:
            ingredients.append(fingerprint.of_code(dataset.module))
        if dataset.sources:
            ingredients.append(fingerprint.of_code("dumpmill.wikipedia.postprocess.step", without=_OPTIONAL))
            ingredients += [self._dataset_key(DATASETS[name]) for name in dataset.sources]
        if dataset.name == "wikidata-links":
            ingredients.append(self._page_props and fingerprint.of_input(self._page_props))
        if dataset.mapped:
            ingredients += plan_ontology(self._config).key, fingerprint.of_input(self._mappings)
        if dataset.extractor.knows_templates:
            ingredients += [self.redirects.key, [*map(fingerprint.of_content, languages.data_files(self.code))]]
        if dataset.names_other_wikis:
            ingredients.append(_site_facts(None))
        return fingerprint.key(ingredients)

    @cached_property
    def _dumps(self) -> list[str]:
        return list(dict.fromkeys(file for pattern in self._patterns for file in storage.expand(pattern)))

    @cached_property
    def _stamps(self) -> list[fingerprint.Stamp]:
        return [fingerprint.of_input(dump) for dump in self._dumps]

    def _step(self, name: str, *ingredients: object, slices: int = 1) -> StepPlan:
        folder = f"{self._config.work}/wikipedia/{self.code}/{name}"
        return StepPlan(f"{name} {self.code}", folder, fingerprint.key(self.code, ingredients), slices)


def plan_languages(config: Config) -> dict[str, LanguagePlan]:
    section = config.wikipedia
    return {code: LanguagePlan(config, section, code) for code in section.languages} if section else {}


def plan_ontology(config: Config) -> StepPlan:
    location = config.wikipedia and config.wikipedia.ontology
    code = fingerprint.of_code("dumpmill.wikipedia.ontology.step")
    return StepPlan(
        "ontology", f"{config.work}/ontology", fingerprint.key(location and fingerprint.of_input(location), code)
    )


def by_files(plans: dict[str, LanguagePlan]) -> dict[tuple[str, ...], list[str]]:
    """The languages that ask for the same files."""
    groups = defaultdict(list)
    for code, plan in plans.items():
        groups[plan.files].append(code)
    return groups


def _own_datasets(section: Wikipedia) -> tuple[Dataset, ...]:
    for name, location in section.extractors.items():
        if name in DATASETS or name in SETS:
            raise DumpmillError(
                f"In the configuration, wikipedia.extractors.{name} has the name of a built-in dataset."
            )
        if len(fingerprint.of_input(location)) == 1 and not storage.is_url(location):
            raise DumpmillError(
                f"In the configuration, wikipedia.extractors.{name} names {location}, which is missing."
            )
    return tuple(Dataset(name, CUSTOM, storage.absolute(file), ()) for name, file in section.extractors.items())


@cache
def _site_facts(code: str | None) -> str:
    return fingerprint.key([fingerprint.of_content(path) for path in sites.data_files(code)])
