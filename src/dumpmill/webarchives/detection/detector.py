"""From a payload to its MIME type."""

from collections.abc import Iterator, Sequence

from dumpmill.webarchives.detection import containers
from dumpmill.webarchives.detection.clauses import SEEN_BYTES
from dumpmill.webarchives.detection.index import MagicIndex
from dumpmill.webarchives.detection.registry import BINARY, HTML, TEXT, XML, Registry, Source
from dumpmill.webarchives.detection.sources import read_source
from dumpmill.webarchives.detection.text import is_text
from dumpmill.webarchives.detection.xml_root import root_element


class Detector:
    def __init__(self, sources: Sequence[Source], with_containers: bool = True) -> None:
        self._registry = Registry(sources)
        self._match = MagicIndex(self._registry.magics).match
        self._html = [magic.clause for magic in self._registry.magics if magic.mime == HTML]
        self._with_containers = with_containers

    def __call__(self, payload: bytes, rest: Iterator[bytes] | None = None, /) -> str:
        """A payload too long to hold comes as its first 64 KiB or more, and a `rest` that is read only if needed."""
        mime = self._by_magic(payload[:SEEN_BYTES])
        inner = containers.detect(payload, rest) if self._with_containers else None
        return mime if inner is None or self._registry.specialises(mime, inner) else inner

    def _by_magic(self, data: bytes) -> str:
        if not data:
            return BINARY
        mime = self._match(data)
        if mime is None:
            return TEXT if is_text(data) else BINARY
        if mime in (XML, HTML):
            if root := root_element(data):
                return self._registry.roots.get(root, mime)
            if mime == XML:
                return HTML if any(clause.holds(data) for clause in self._html) else TEXT
        return mime


def load_detector(*registries: str, containers: bool = True) -> Detector:
    """Each registry is the path or URL of an XML file or of a Tika jar. Later ones add to the first."""
    return Detector([read_source(location) for location in registries], containers)
