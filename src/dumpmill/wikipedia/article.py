"""A page as extractors see it. Each view of its text is made on first use and shared by all datasets."""

import re
from bisect import bisect_right
from collections.abc import Callable
from typing import Any, Generic, NamedTuple, TypeVar

from dumpmill.rdf.terms import escape_name
from dumpmill.wikipedia.dump.page import Page
from dumpmill.wikipedia.titles import MAIN, Title
from dumpmill.wikipedia.wiki import Wiki
from dumpmill.wikipedia.wikitext.hidden import hide
from dumpmill.wikipedia.wikitext.links import LINK
from dumpmill.wikipedia.wikitext.templates import Template, parse_templates

T = TypeVar("T")

Triple = tuple[str, str, str, int | None]
"""Subject, predicate and object as terms, and the offset in `Article.text` that says so, if any does."""


class view(Generic[T]):
    """Makes a function of an article run once per article. Works as a method's decorator and as a function's."""

    def __init__(self, function: Callable[["Article"], T]) -> None:
        self._function = function
        self.__doc__ = function.__doc__

    def __get__(self, article: "Article", owner: object = None) -> T:
        # Unlike cached_property in Python 3.11, this takes no lock.
        value = vars(article)[self._function.__name__] = self._function(article)
        return value

    def __call__(self, article: "Article") -> T:
        views: dict[Any, T] = article.views
        if self not in views:
            views[self] = self._function(article)
        return views[self]


class Links(NamedTuple):
    internal: list[tuple[str, re.Match[str]]]
    """The resource of every link to a page of this wiki or of a sister project."""
    special: list[tuple[Title, re.Match[str]]]
    """The links to other namespaces than the main one, and to other languages."""


class Article:
    def __init__(self, page: Page, wiki: Wiki) -> None:
        self.page = page
        self.wiki = wiki
        self.escaped_title = escape_name(page.title)
        self.resource = f"<{wiki.site.resource_base}{self.escaped_title}>"
        self.views: dict[Any, Any] = {}

    @property
    def name(self) -> str:
        """The title without its namespace."""
        return self.page.title.partition(":")[2] if self.page.namespace else self.page.title

    @view
    def text(self) -> str:
        """The wikitext without comments, references and whatever else hides its content."""
        return hide(self.page.text)

    @view
    def templates(self) -> list[Template]:
        return parse_templates(self.text)

    @view
    def links(self) -> Links:
        titles = self.wiki.titles
        base, capitals = titles.site.resource_base, titles.capitals
        capitalise = MAIN not in titles.site.case_sensitive
        internal, special = links = Links([], [])
        for match in LINK.finditer(self.text):
            plain = match[1]
            if plain and capitalise:
                internal.append((f"<{base}{capitals[plain[0]]}{plain[1:].replace(' ', '_')}>", match))
            elif title := titles.parse(plain or match[2]):
                if title.language is None:
                    internal.append((title.resource, match))
                if title.language or title.namespace:
                    special.append((title, match))
        return links

    @view
    def revision_address(self) -> str:
        return f"{self.wiki.site.article_base}{self.escaped_title}?oldid={self.page.revision}"

    def provenance(self, offset: int | None) -> str:
        """The graph of a quad: the page's revision, and the line that holds the offset."""
        if offset is None:
            return f"<{self.revision_address}&ns={self.page.namespace}>"
        line = bisect_right(self._line_starts, self._source_offset(offset))
        return f"<{self.revision_address}#absolute-line={line}>"

    @view
    def _source_offset(self) -> Callable[[int], int]:
        return hide.source_offsets(self.page.text)

    @view
    def _line_starts(self) -> list[int]:
        return [0, *(match.end() for match in re.finditer("\n", self.page.text))]
