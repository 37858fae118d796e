"""A detector as plain values, which can travel to workers."""

from functools import lru_cache
from typing import NamedTuple

from dumpmill.webarchives.detection.detector import Detector
from dumpmill.webarchives.detection.registry import Source
from dumpmill.webarchives.detection.server import TikaServer


class Choice(NamedTuple):
    registries: tuple[Source, ...]
    containers: bool = True
    server: str | None = None


@lru_cache(maxsize=1)
def build(choice: Choice) -> Detector | TikaServer:
    return TikaServer(choice.server) if choice.server else Detector(choice.registries, choice.containers)
