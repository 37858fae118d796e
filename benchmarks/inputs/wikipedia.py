"""Dumps of any size, made of copies of sample pages.

Each copy has its own titles, ids and link targets. Other values recur more often than in a real dump.
"""

import bz2
import itertools
import random
import re
import string
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from benchmarks.harness import DEMO
from dumpmill.compression.bzip2 import files as bzip2

# Samples are mostly long articles and whole dumps mostly stubs and redirects, so short pages are drawn more often.
_SHORT_BYTES = 1500
_SHORT_WEIGHT = 17

_PAGE = re.compile(rb"<page>.*?</page>", re.DOTALL)
# The places where a copy differs: the end of a title or of a link's target, and the page's and revision's ids.
_NAME_END = re.compile(rb'<title>[^<]+|<redirect title="[^"]+|\[\[[^][{}|#:<\n]+(?=[]|#])')
_ID = re.compile(rb"(?:</ns>|<revision>)\s*<id>(\d+)")
_TEXT = re.compile(rb"(<text[^<>]*[^/]>|<text>)([^<]*)")
_TITLE = re.compile(rb'(<title>|<redirect title=")([^<"]*)')
_LINK = re.compile(rb"\[\[[^][{}|:\n]+\]\]")
# Every wiki has some Latin letters: in entities, tags, addresses, prefixes, extensions, templates and parameters.
_LATIN_OR_WORDS = re.compile(
    r"&lt;/?\w+|&[\w#;]+;|https?://[^\s|\]}]+|[\w-]+:|\.\w{3}\b|\{\{[^|{}]+|\|[\w -]+=|#REDIRECT|([A-Za-z]+)"
)
_CYRILLIC = "абцдефгхийклмнопщрстувшжыз"
_ARABIC = "ابثدعفغحيجكلمنوصقرستطظضخهز"
_LARGEST_PAGE_BYTES = 2_000_000  # about the most that MediaWiki saves


def samples(corpus: Path | None) -> dict[str, list[Path]]:
    """Each language's sample dumps: the real ones of the corpus, or else the demo's."""
    if corpus is None:
        return {path.name.removesuffix("wiki.xml"): [path] for path in sorted(DEMO.glob("*wiki.xml"))}
    found: dict[str, list[Path]] = {}
    for path in sorted(corpus.glob("wikipedia/dumps/*.xml.bz2")):
        found.setdefault(path.name.rpartition("-")[0], []).append(path)
    return found


def write_dump(
    path: Path, sources: Sequence[Path], megabytes: float, compressed: bool = True, kind: str = "mixed"
) -> None:
    """Write that much XML, as one bzip2 stream or plain. All `KINDS` but `mixed` are made from English sources."""
    texts = [bz2.decompress(each.read_bytes()) if each.suffix == ".bz2" else each.read_bytes() for each in sources]
    header = texts[-1].partition(b"<page>")[0]
    if language := KIND_LANGUAGES.get(kind):
        header = b"<mediawiki><siteinfo><dbname>%bwiki</dbname></siteinfo>\n  " % language.encode()
    pages = _copies(KINDS[kind]([page for text in texts for page in _PAGE.findall(text)]))
    with bzip2.open(path, "wb") if compressed else path.open("wb") as file:
        written = file.write(header)
        while written < megabytes * 1e6:
            written += file.write(next(pages) + b"\n  ")
        file.write(b"</mediawiki>\n")


def _mixed(pages: list[bytes]) -> list[bytes]:
    return [page for page in pages for _ in range(_SHORT_WEIGHT if len(page) < _SHORT_BYTES else 1)]


def _redirects(pages: list[bytes]) -> list[bytes]:
    """Fifty for each article, so that they are about half of the bytes."""
    articles, redirects = _articles(pages), [page for page in pages if b"<redirect" in page]
    return articles + random.Random(2).choices(redirects, k=50 * len(articles))


def _tables(pages: list[bytes]) -> list[bytes]:
    """Each article's links, as the rows of a table of results."""
    chance = random.Random(3)

    def row(rank: int, link: bytes) -> bytes:
        cells = b" || ".join(b"%d" % chance.randrange(10 ** (1 + column % 4)) for column in range(8))
        country = bytes(chance.choices(b"ABCDEF", k=3))
        return b'|- align="center"\n| %d || align="left" | {{flagicon|%b}} %b || %b\n' % (rank, country, link, cells)

    def table(text: bytes) -> bytes:
        rows = b"".join(row(rank, link) for rank, link in enumerate(_LINK.findall(text), 1))
        return b'The results.\n== Results ==\n{| class="wikitable sortable"\n%b|}' % rows

    return [_with_text(page, table(_text(page))) for page in _articles(pages)]


def _tiny(pages: list[bytes]) -> list[bytes]:
    """Stubs of one sentence, as robots write them."""
    stub = b"It lies in %b, near %b.\n\n{{Geo-stub}}\n[[Category:Places %d]]"
    return [
        _with_text(page, stub % (first, second, number))
        for number, page in enumerate(_articles(pages))
        for first, second in itertools.pairwise(_LINK.findall(_text(page))[:40])
    ]


def _huge(pages: list[bytes]) -> list[bytes]:
    articles = _articles(pages)
    texts, joined = itertools.cycle(map(_text, articles)), []
    for page in articles[:10]:
        text = bytearray()
        while len(text) < _LARGEST_PAGE_BYTES:
            text += next(texts) + b"\n"
        joined.append(_with_text(page, bytes(text)))
    return joined


def _in_script(letters: str, pages: list[bytes]) -> list[bytes]:
    table = str.maketrans(string.ascii_letters, letters + letters.upper())

    def transliterate(found: re.Match[bytes]) -> bytes:
        words = _LATIN_OR_WORDS.sub(lambda each: each[1].translate(table) if each[1] else each[0], found[2].decode())
        return found[1] + words.encode()

    return _mixed([_TEXT.sub(transliterate, _TITLE.sub(transliterate, page)) for page in pages])


KINDS: dict[str, Callable[[list[bytes]], list[bytes]]] = {
    "mixed": _mixed,
    "redirects": _redirects,
    "tables": _tables,
    "tiny": _tiny,
    "huge": _huge,
    "cyrillic": partial(_in_script, _CYRILLIC),
    "arabic": partial(_in_script, _ARABIC),
}
KIND_LANGUAGES = {"cyrillic": "ru", "arabic": "ar"}


def _articles(pages: list[bytes]) -> list[bytes]:
    return [page for page in pages if b"<ns>0</ns>" in page and b"<redirect" not in page and _TEXT.search(page)]


def _text(page: bytes) -> bytes:
    return b"".join(text for _, text in _TEXT.findall(page))


def _with_text(page: bytes, text: bytes) -> bytes:
    return _TEXT.sub(lambda found: found[1] + text, page)


def _copies(drawn: list[bytes]) -> Iterator[bytes]:
    random.Random(1).shuffle(drawn)
    for number, page in enumerate(itertools.cycle(drawn), 1):
        yield _copy(page, number, number // len(drawn))


def _copy(page: bytes, number: int, lap: int) -> bytes:
    page = _ID.sub(lambda found: found[0].removesuffix(found[1]) + b"%d" % number, page)
    return _NAME_END.sub(lambda found: b"%s %d" % (found[0], number if found[0].startswith(b"<title") else lap), page)
