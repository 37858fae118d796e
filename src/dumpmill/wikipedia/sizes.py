"""How much XML a language's dump holds, as far as can be told without opening it."""

from collections.abc import Iterable

from dumpmill.wikipedia.sources.inputs import Input
from dumpmill.wikipedia.sources.sets import sets

XML_PER_COMPRESSED_BYTE = 4.5
_DUMP_BYTES_BY_SET = {"top10": 3e10, "dbpedia": 3e9, "all": 1e8}  # guesses, until the mirror has said


def expected_xml_bytes(code: str, dumps: Iterable[Input]) -> float:
    return sum((_guess(code) if dump.size is None else dump.size) * _xml_per_byte(dump.location) for dump in dumps)


def _guess(code: str) -> float:
    sizes = (size for name, size in _DUMP_BYTES_BY_SET.items() if code in sets()[name])
    return next(sizes, _DUMP_BYTES_BY_SET["top10"])


def _xml_per_byte(location: str) -> float:
    """Revisions repeat each other, so a history packs far better than current pages do."""
    name = location.rpartition("/")[2]
    if name.endswith(".xml"):
        return 1
    if "history" in name:
        return 100 if name.endswith(".7z") else 20
    return XML_PER_COMPRESSED_BYTE
