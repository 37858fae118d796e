"""From a title as people type it to its page."""

import re
import unicodedata
from collections import Counter
from urllib.parse import parse_qs, unquote, urlsplit

from dumpmill.errors import DumpmillError
from dumpmill.rdf.prefixes import built_in_for
from dumpmill.wikipedia import sites
from dumpmill.wikipedia.dump.page import Page
from dumpmill.wikipedia.lookup.index import Index
from dumpmill.wikipedia.site import Site
from dumpmill.wikipedia.titles import Titles

_ADDRESS = re.compile(r"<?(https?://\S+?)>?")
_LANGUAGE_OF_HOST = re.compile(r"(?:(?!www\.)([\w-]+)\.)?(?:m\.)?(?:www\.)?(wikipedia|dbpedia)\.org")
_PAGES_FOLDER = r".*?/(?:wiki|resource|page|index\.php)/|/"
_LINK = re.compile(r"\[\[([^|]*?)(?:\|.*)?\]\]")
_SPARQL_ESCAPE = re.compile(r"\\(?=[_~.!$&'()*+,;=/?#@%-])")
_SUGGESTIONS = 5
_LEAST_LIKENESS = 75
_COMMON_LETTERS = 60


class Finder:
    def __init__(self, site: Site, index: Index) -> None:
        self._site, self._titles, self.index = site, Titles(site), index

    def title(self, typed: str) -> str:
        if (title := self._possible_title(typed)) is None:
            raise DumpmillError(f"No page can be called {typed!r}.")
        return title

    def page(self, typed: str) -> Page | None:
        title = self._possible_title(typed)
        pages = map(self.index.page, self.index.entries([title] if title else []))
        return max(pages, key=lambda page: (page.timestamp, page.revision), default=None)

    def follow(self, page: Page) -> Page:
        """Where its redirects lead. The page itself if that is a loop or out of the dump."""
        seen, end = set(), page
        while end.redirect:
            seen.add(end.title)
            target = self._titles.parse(end.redirect)
            following = self.page(end.redirect) if target and not target.language else None
            if not following or following.title in seen:
                return page
            end = following
        return end

    def similar(self, title: str) -> list[str]:
        """The most alike first, then those that begin with it."""
        from rapidfuzz import fuzz, process  # only a miss pays for the import

        titles, folded = self.index.first_titles(), _folded(title)
        common = [letter for letter, _ in Counter("".join(titles[::100])).most_common(_COMMON_LETTERS)]
        forms = {title, unicodedata.normalize("NFKC", title)}
        slipped = self.index.entries({meant for form in forms for meant in _without_a_slip(form, {*form, *common})})
        known = {other: _folded(other) for other in (*titles, *(entry.title for entry in slipped))}
        alike = process.extract(folded, known, scorer=fuzz.ratio, limit=_SUGGESTIONS, score_cutoff=_LEAST_LIKENESS)
        longer = sorted((other for other, its in known.items() if its.startswith(folded)), key=len)
        return list(dict.fromkeys([*(other for *_, other in alike), *longer]))[:_SUGGESTIONS]

    def _possible_title(self, typed: str) -> str | None:
        written = unicodedata.normalize("NFC", typed.strip().encode(errors="surrogatepass").decode(errors="replace"))
        prefix, colon, name = written.partition(":")
        if address := _ADDRESS.fullmatch(written):
            written = self._title_at(address[1], typed)
        elif link := _LINK.fullmatch(written):
            written = link[1]
        elif colon and "dbpedia.org/resource/" in (base := built_in_for(prefix + colon).get(prefix, "")):
            written = self._title_at(base, typed) + unquote(_SPARQL_ESCAPE.sub("", name)).replace("_", " ")
        if self.index.entries([written]):
            return written  # the dump knows best, also of a title that looks like something else
        title = self._titles.parse(written)
        if title and title.language:
            raise self._foreign(typed, title.language)
        return self._titles.full_name(title) if title else None

    def _title_at(self, address: str, typed: str) -> str:
        try:
            parts = urlsplit(address)
        except ValueError:
            return address
        if host := _LANGUAGE_OF_HOST.fullmatch(parts.hostname or ""):
            language = sites.resolve(host[1] or "en")
            if language and language != self._site.code:
                raise self._foreign(typed, language)
        if named := parse_qs(parts.query).get("title"):
            return named[0]
        # /zh-cn/ and /sr-el/ stand in place of /wiki/, unlike the start of /en/wiki/.
        variant = rf"/{re.escape(self._site.language)}(?:-[a-z]+)*/(?![a-z.]+/)"
        return unquote(re.sub(f"{variant}|{_PAGES_FOLDER}", "", parts.path, count=1)).replace("_", " ")

    def _foreign(self, typed: str, language: str) -> DumpmillError:
        return DumpmillError(f"{typed!r} is a page of the '{language}' Wikipedia, not of '{self._site.code}'.")


def _folded(title: str) -> str:
    """Without what tells ﾊﾟﾘ from パリ, or Paris from paris."""
    return unicodedata.normalize("NFKC", title).lower()


def _without_a_slip(typed: str, letters: set[str]) -> set[str]:
    """What it may stand for, if the capitals are wrong, a letter is wrong, added or missing, or two are swapped."""
    meant = set()
    for form in {typed, typed.title(), typed.capitalize(), typed.upper()}:
        for before, after in ((form[:at], form[at:]) for at in range(len(form) + 1)):
            meant |= {before + letter + rest for letter in ("", *letters) for rest in (after, after[1:])}
            meant.add(before + after[1::-1] + after[2:])
    return {title[:1].upper() + title[1:] for title in meant}
