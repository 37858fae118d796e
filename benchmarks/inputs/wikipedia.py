"""Dumps of any size, made of copies of sample pages.

Each copy has its own titles, ids and link targets. Other values recur more often than in a real dump.
"""

import bz2
import itertools
import random
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from benchmarks.harness import DEMO

# Samples are mostly long articles and whole dumps mostly stubs and redirects, so short pages are drawn more often.
_SHORT_BYTES = 1500
_SHORT_WEIGHT = 17

_PAGE = re.compile(rb"<page>.*?</page>", re.DOTALL)
# The places where a copy differs: the end of a title or of a link's target, and the page's and revision's ids.
_NAME_END = re.compile(rb'<title>[^<]+|<redirect title="[^"]+|\[\[[^][{}|#:<\n]+(?=[]|#])')
_ID = re.compile(rb"(?:</ns>|<revision>)\s*<id>(\d+)")


def samples(corpus: Path | None) -> dict[str, list[Path]]:
    """Each language's sample dumps: the real ones of the corpus, or else the demo's."""
    if corpus is None:
        return {path.name.removesuffix("wiki.xml"): [path] for path in sorted(DEMO.glob("*wiki.xml"))}
    found: dict[str, list[Path]] = {}
    for path in sorted(corpus.glob("wikipedia/dumps/*.xml.bz2")):
        found.setdefault(path.name.rpartition("-")[0], []).append(path)
    return found


def write_dump(path: Path, sources: Sequence[Path], megabytes: float, compressed: bool = True) -> None:
    """Write that much XML, as one bzip2 stream or plain."""
    texts = [bz2.decompress(each.read_bytes()) if each.suffix == ".bz2" else each.read_bytes() for each in sources]
    with bz2.open(path, "wb") if compressed else path.open("wb") as file:
        file.write(texts[-1].partition(b"<page>")[0])
        pages = _copies([page for text in texts for page in _PAGE.findall(text)])
        while file.tell() < megabytes * 1e6:
            file.write(next(pages) + b"\n  ")
        file.write(b"</mediawiki>\n")


def _copies(pages: list[bytes]) -> Iterator[bytes]:
    drawn = [page for page in pages for _ in range(_SHORT_WEIGHT if len(page) < _SHORT_BYTES else 1)]
    random.Random(1).shuffle(drawn)
    for number, page in enumerate(itertools.cycle(drawn), 1):
        yield _copy(page, number, number // len(drawn))


def _copy(page: bytes, number: int, lap: int) -> bytes:
    page = _ID.sub(lambda found: found[0].removesuffix(found[1]) + b"%d" % number, page)
    return _NAME_END.sub(lambda found: b"%s %d" % (found[0], number if found[0].startswith(b"<title") else lap), page)
