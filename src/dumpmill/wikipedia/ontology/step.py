"""The step that parses the ontology once for all languages, and what later steps load."""

import logging
import pickle
from collections.abc import Sequence
from pathlib import Path

from dumpmill import storage
from dumpmill.engine import Step, read_manifests
from dumpmill.wikipedia.ontology.mapping_files import Mappings, read_mappings
from dumpmill.wikipedia.ontology.model import Ontology
from dumpmill.wikipedia.ontology.reading import read_ontology
from dumpmill.wikipedia.site import Site

log = logging.getLogger(__name__)


def parse_ontology(step: Step, location: str) -> None:
    with storage.open_write(f"{step.folder}/ontology.pickle") as file:
        pickle.dump(read_ontology(location), file)
    step.finish()


def load_ontology(manifests: Sequence[Path]) -> Ontology:
    ontology: Ontology = pickle.loads(storage.read_bytes(f"{read_manifests(manifests).folder}/ontology.pickle"))
    return ontology
