"""The catalogue of datasets. It names their functions without importing them, so that planning a run stays quick."""

from functools import cache

from dumpmill.errors import DumpmillError, did_you_mean
from dumpmill.wikipedia.catalogue.abstracts import ABSTRACTS
from dumpmill.wikipedia.catalogue.core import CORE
from dumpmill.wikipedia.catalogue.derived import DERIVED
from dumpmill.wikipedia.catalogue.extras import EXTRAS
from dumpmill.wikipedia.catalogue.facts import FACTS
from dumpmill.wikipedia.catalogue.model import Dataset

DATASETS = {dataset.name: dataset for dataset in (*CORE, *FACTS, *ABSTRACTS, *EXTRAS, *DERIVED)}
SETS = {"core": CORE, "all": tuple(DATASETS.values())}


def with_sources(dataset: Dataset) -> list[Dataset]:
    """A dataset, and those that it is derived from."""
    return [dataset, *(DATASETS[name] for name in dataset.sources)]


@cache
def select(names: tuple[str, ...]) -> tuple[Dataset, ...]:
    """The datasets that some names stand for, in the catalogue's order."""
    choices = {name: (dataset,) for name, dataset in DATASETS.items()} | SETS
    for class_name in {class_name for dataset in DATASETS.values() for class_name in dataset.classes}:
        choices[class_name] = tuple(dataset for dataset in DATASETS.values() if class_name in dataset.classes)
    chosen: set[Dataset] = set()
    for name in (name.rpartition(".")[2] if name.endswith("Extractor") else name for name in names):
        if name not in choices:
            raise DumpmillError(f"In the configuration, {name} is no dataset; {did_you_mean(name, choices)}")
        chosen.update(choices[name])
    return tuple(dataset for dataset in DATASETS.values() if dataset in chosen)
