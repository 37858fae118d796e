"""The resources and the web addresses that a value names."""

import re
from collections.abc import Mapping
from typing import Any

from dumpmill.wikipedia.titles import MAIN, Title
from dumpmill.wikipedia.values.dates import DateReader
from dumpmill.wikipedia.values.patterns import any_of
from dumpmill.wikipedia.wiki import Wiki
from dumpmill.wikipedia.wikitext.links import LINK, external_links

_DOMAIN = re.compile(r"(?:www\.)?(?:[a-z0-9-]++\.)++[a-z]{2,12}(?:/[^\s<>\[\]]*+)?", re.IGNORECASE | re.ASCII)
_FILE_ENDING = re.compile(r"\.(?:jpe?g|png|svg|gif|pdf)$", re.IGNORECASE)
_BETWEEN_LINKS = re.compile(r"(?:[^\w<]|<[^<>]*+>|&\w++;)*+")
_LABEL_END = re.compile(r"['\s]*+(?:</\w++>)?[:：]")
_NOISE = re.compile(r"</?[a-z]++[^<>]*+>|''++|[\x7f\ufffc]")
_MAX_NAME = 100


class LinkReader:
    def __init__(self, wiki: Wiki, words: Mapping[str, Any], dates: DateReader) -> None:
        self._titles, self._dates = wiki.titles, dates
        joiners = any_of(words["and"] + words["or"] + words["in"])
        separator = rf"<(?:/?[bB][rR]|li|hr)\b[^<>]*+>|[\n,;/、，・·•]|&(?:amp;| )| {joiners} "
        self._token = re.compile(
            rf"{LINK.pattern}|(?P<separator>{separator})|\[(?P<address>(?:https?:)?//[^\[\]]++)\]"
            rf"|(?P<bare>https?://[^\s<\[\]]++)|<[^<>]*+>|&#?\w++;|(?P<bracket>[()（）])"
        )

    def title(self, link: re.Match[str]) -> Title | None:
        return self._titles.parse(link["plain"] or link["other"])

    def only_links(self, wikitext: str) -> list[str]:
        """The resources of a value that holds nothing but links and punctuation."""
        found, position = [], 0
        for link in LINK.finditer(wikitext):
            if not _BETWEEN_LINKS.fullmatch(wikitext, position, link.start()):
                return []
            position = link.end()
            if title := self.title(link):
                found.append(title.resource)
        return found if _BETWEEN_LINKS.fullmatch(wikitext, position) else []

    def resources(self, wikitext: str, page: str = "") -> list[str]:
        """The first article that each entry of a list links to.

        An entry without a link counts if the `page` links the same words elsewhere, since editors link a name once.
        """
        found: list[str] = []
        start, taken = 0, False
        for token in self._token.finditer(wikitext):
            kind = token.lastgroup
            if kind == "separator":
                if not taken and page:
                    found += self._linked_elsewhere(wikitext[start : token.start()], page)
                start, taken = token.end(), False
            elif taken or kind is None:
                continue
            elif kind == "bracket":
                if (
                    token[0] in "(（"
                    and page
                    and (named := self._linked_elsewhere(wikitext[start : token.start()], page))
                ):
                    found += named
                    taken = True
            elif kind not in ("address", "bare") and not _LABEL_END.match(wikitext, token.end()):
                title = self.title(token)
                if title and title.namespace == MAIN and not self._is_date(title.name):
                    found.append(title.resource)
                    taken = True
        if not taken and page:
            found += self._linked_elsewhere(wikitext[start:], page)
        return found

    def addresses(self, wikitext: str) -> list[str]:
        """Also takes a value that is just a host's name."""
        if "//" in wikitext:
            return [url for url, _ in external_links(wikitext)]
        host = wikitext.strip("[]\x7f\ufffc ")
        return [f"http://{host}"] if _DOMAIN.fullmatch(host) and not _FILE_ENDING.search(host) else []

    def _is_date(self, title: str) -> bool:
        """Editors once linked every year and day."""
        if title[0].isdigit() or title[-1].isdigit():
            return (len(title) <= 5 and title.rstrip("年년").isdigit()) or bool(self._dates.exact(title))
        return False

    def _linked_elsewhere(self, words: str, page: str) -> list[str]:
        words = _NOISE.sub("", words).strip(" *\n")
        if not 1 < len(words) <= _MAX_NAME or "[" in words:
            return []
        ending, initial = f"{words[1:]}]]", words[0].lower()
        at = page.find(ending)
        while at > 1:
            if page[at - 1].lower() == initial and page[at - 2] in "[|":
                link = LINK.match(page, max(page.rfind("[[", max(at - 400, 0), at), 0))
                title = self.title(link) if link and link.end() == at + len(ending) else None
                if title and title.namespace == MAIN and not self._is_date(title.name):
                    return [title.resource]
            at = page.find(ending, at + 1)
        return []
