"""Citations, images and the smaller datasets."""

from dumpmill.wikipedia.catalogue.model import Dataset

EXTRAS: tuple[Dataset, ...] = ()
