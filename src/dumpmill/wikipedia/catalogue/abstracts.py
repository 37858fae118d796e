"""The lead sections."""

from dumpmill.wikipedia.catalogue.model import Dataset

ABSTRACTS: tuple[Dataset, ...] = ()
