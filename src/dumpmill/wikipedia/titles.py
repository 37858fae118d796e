"""What a link or a template name points at, by MediaWiki's rules."""

import re
import unicodedata
from functools import cache
from typing import NamedTuple
from urllib.parse import unquote

from dumpmill.rdf.terms import escape_name
from dumpmill.wikipedia.site import Site, wikipedia_site
from dumpmill.wikipedia.wikitext.hidden import decode_entities
from dumpmill.wikipedia.wikitext.links import PLAIN_TITLE

MEDIA, MAIN, FILE, TEMPLATE, CATEGORY = -2, 0, 6, 10, 14

_CLEAN = re.compile(rf"{PLAIN_TITLE}(?::(?!//){PLAIN_TITLE})?")
_DIRECTION_MARKS = re.compile("[\u200e\u200f\u202a-\u202e]")
_ILLEGAL = re.compile(r"[\x00-\x1f\x7f\[\]{}|<>\ufffd]|\A(?:(?ai:https?|ftp):)?//")
_MAX_BYTES = 255
_DOTTED_I_LANGUAGES = ("az", "kaa", "kk", "tr")


class Title(NamedTuple):
    namespace: int
    name: str
    """Without its namespace."""
    resource: str
    language: str | None
    """The code of the other Wikipedia that has the page, if it is not this wiki's."""
    escaped: bool
    """Whether a leading colon makes it a plain link, and not a category, an image or an interlanguage link."""


class Capitals(dict[str, str]):
    """Each letter as it begins a title."""

    def __missing__(self, letter: str) -> str:
        # Title case, because upper case would turn Georgian into another alphabet. ß has no single capital.
        capital = self[letter] = letter.title() if len(letter.title()) == 1 else letter
        return capital


class _Unchanged(dict[str, str]):
    def __missing__(self, letter: str) -> str:
        return letter


class Titles:
    def __init__(self, site: Site) -> None:
        self.site = site
        self.capitals = Capitals({"i": "İ"} if site.tag in _DOTTED_I_LANGUAGES else {})
        self.article_capitals = _Unchanged() if MAIN in site.case_sensitive else self.capitals
        self.name_start = len(f"<{site.resource_base}")

    def resource(self, title: str) -> str:
        """The IRI of a title that is already in its normal form."""
        return f"<{self.site.resource_base}{escape_name(title)}>"

    def parse(self, written: str, namespace: int = MAIN) -> Title | None:
        """None for what no page can be called, and for a link to a section of the same page."""
        if _CLEAN.fullmatch(written):
            return self._locate(written, namespace, False)
        if "%" in written or "&" in written:
            written = unicodedata.normalize("NFC", decode_entities(unquote(written)))
        name = " ".join(_DIRECTION_MARKS.sub("", written.partition("#")[0]).replace("_", " ").split())
        if "\n" in written.strip() or _ILLEGAL.search(name):
            return None
        if name.startswith(":"):
            return self._locate(name[1:].lstrip(), MAIN, True)
        return self._locate(name, namespace, False)

    def _locate(self, name: str, namespace: int, escaped: bool, language: str | None = None) -> Title | None:
        if len(name) > _MAX_BYTES:
            return None
        site = self.site
        prefix, colon, rest = name.partition(":")
        if colon:
            prefix = prefix.rstrip().lower()
            if prefix in site.namespace_ids:
                namespace, name = site.namespace_ids[prefix], rest.lstrip()
            elif (code := site.language_prefixes.get(prefix)) and language is None:
                if code == site.code:
                    return self._locate(rest.lstrip(), MAIN, escaped=True)
                return _wikipedia_titles(code)._locate(rest.lstrip(), MAIN, escaped, code)
        if not name or name[0] == ":":
            return None
        if namespace not in site.case_sensitive:
            name = self.capitals[name[0]] + name[1:]
        full = f"{site.namespaces[namespace]}:{name}" if namespace else name
        return Title(namespace, name, self.resource(full), language, escaped)


@cache
def _wikipedia_titles(code: str) -> Titles:
    return Titles(wikipedia_site(code))
