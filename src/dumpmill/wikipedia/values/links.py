"""The resources and the web addresses that a value names."""

import re
from collections.abc import Mapping
from typing import Any

from dumpmill.wikipedia.titles import FILE, MAIN, Title
from dumpmill.wikipedia.values.dates import DateReader
from dumpmill.wikipedia.values.lists import without_remarks
from dumpmill.wikipedia.values.patterns import any_of
from dumpmill.wikipedia.wiki import Wiki
from dumpmill.wikipedia.wikitext.links import LINK, external_links

_DOMAIN = re.compile(r"(?:www\.)?(?:[a-z0-9-]++\.)++[a-z]{2,12}(?:/[^\s<>\[\]]*+)?", re.IGNORECASE | re.ASCII)
_FILE_ENDING = re.compile(r"\.(?:jpe?g|png|svg|gif|pdf)$", re.IGNORECASE)
_BETWEEN_LINKS = re.compile(r"(?:&\w++;|[^\w<]|<[^<>]*+>)*+")
_LABEL_END = re.compile(r"['\s]*+(?:</\w++>)?[:：]")
_NOISE = re.compile(r"</?[a-z]++[^<>]*+>|''++|[\x7f\ufffc]")
_YEAR = re.compile(r"\d{1,4}[年년]?")
_MAX_NAME = 100


class LinkReader:
    def __init__(self, wiki: Wiki, words: Mapping[str, Any], dates: DateReader) -> None:
        self._titles, self._dates = wiki.titles, dates
        joiners = any_of(words["and"] + words["or"] + words["in"])
        separator = rf"<(?:/?[bB][rR]|li|hr)\b[^<>]*+>|[\n,;/、，・·•]|&(?:amp;| )| {joiners} "
        self._token = re.compile(
            rf"{LINK.pattern}|(?P<separator>{separator})|\[(?:https?:)?//[^\[\]]++\]|https?://[^\s<\[\]]++"
            r"|<[^<>]*+>|&#?\w++;"
        )
        self._today = re.compile(rf"[(（](?:[^()（）]{{0,200}}?[,;] )?(?i:{any_of(words['today'])}):?")
        self._choices = frozenset(words["or"])
        self._stand_ins = frozenset(words["stand_ins"])

    def title(self, link: re.Match[str]) -> Title | None:
        return self._titles.parse(link["plain"] or link["other"])

    def only_links(self, wikitext: str) -> list[str]:
        """The resources of a value that holds nothing but links and punctuation. Pictures count only alone."""
        found: list[str] = []
        pictures: list[str] = []
        position = 0
        for link in LINK.finditer(wikitext):
            if not _BETWEEN_LINKS.fullmatch(wikitext, position, link.start()):
                return []
            position = link.end()
            if title := self.title(link):
                (pictures if title.namespace == FILE else found).append(title.resource)
        return found or pictures if _BETWEEN_LINKS.fullmatch(wikitext, position) else []

    def resources(self, wikitext: str, page: str = "") -> list[str]:
        """The article that each entry of a list links to first, and those that follow it with only a space between.

        An entry without a link counts if the `page` links the same words elsewhere, since editors link a name once.
        Links in remarks say something about an entry, and count only after a word such as "now".
        A value that offers a choice names nothing.
        """
        if "(" in wikitext or "（" in wikitext:
            wikitext = without_remarks(self._today.sub(",", wikitext))
        found: list[str] = []
        start, taken = 0, -1  # where the entry starts, and where its last link that counts ends
        for token in self._token.finditer(wikitext):
            kind = token.lastgroup
            if kind == "separator":
                if token[0].strip() in self._choices:
                    return []
                if taken < 0 and page:
                    found += self._linked_elsewhere(wikitext[start : token.start()], page)
                start, taken = token.end(), -1
                continue
            counts = kind and (taken < 0 or wikitext[taken : token.start()] == " ")
            if counts and not _LABEL_END.match(wikitext, token.end()) and (resource := self._article(token)):
                found.append(resource)
                taken = token.end()
        if taken < 0 and page:
            found += self._linked_elsewhere(wikitext[start:], page)
        return found

    def addresses(self, wikitext: str) -> list[str]:
        """Also takes a value that is just a host's name."""
        if "//" in wikitext:
            return [url for url, _ in external_links(wikitext)]
        host = wikitext.strip("[]\x7f\ufffc ")
        return [f"http://{host}"] if _DOMAIN.fullmatch(host) and not _FILE_ENDING.search(host) else []

    def _article(self, link: re.Match[str]) -> str | None:
        """None for a date, which editors once linked everywhere, and for a stand-in such as "Incumbent"."""
        title = self.title(link)
        if title is None or title.namespace != MAIN or title.name in self._stand_ins:
            return None
        name = title.name
        if (name[0].isdigit() or name[-1].isdigit()) and (_YEAR.fullmatch(name) or self._dates.exact(name)):
            return None
        return title.resource

    def _linked_elsewhere(self, words: str, page: str) -> list[str]:
        words = _NOISE.sub("", words).strip(" *)\n")
        if not 1 < len(words) <= _MAX_NAME or "[" in words:
            return []
        ending, initial = f"{words[1:]}]]", words[0].lower()
        at = page.find(ending)
        while at > 1:
            if page[at - 1].lower() == initial and page[at - 2] in "[|":
                link = LINK.match(page, max(page.rfind("[[", max(at - 400, 0), at), 0))
                if link and link.end() == at + len(ending) and (resource := self._article(link)):
                    return [resource]
            at = page.find(ending, at + 1)
        return []
