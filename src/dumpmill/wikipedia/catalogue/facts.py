"""Infoboxes, raw and mapped to the ontology."""

from dumpmill.wikipedia.catalogue.model import Dataset

FACTS: tuple[Dataset, ...] = ()
