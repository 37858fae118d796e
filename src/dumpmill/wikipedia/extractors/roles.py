"""The templates that the smaller datasets look for, found in one walk over a page."""

import re
from collections.abc import Callable, Iterable
from functools import lru_cache

from dumpmill.wikipedia.article import Article, view
from dumpmill.wikipedia.wiki import Wiki, per_wiki
from dumpmill.wikipedia.wikitext.templates import Template, walk, without_heaps

_WORDS = {
    "citation": ("citations", "templates"),
    "disambiguation": ("disambiguations", "templates"),
    "homepage": ("homepages", "templates"),
    "commons": ("sisters", "commons"),
    "commons category": ("sisters", "commons_category"),
    "sister box": ("sisters", "boxes"),
    "main article": ("sisters", "main_article"),
    "persondata": ("people", "persondata"),
    "authority": ("people", "authority"),
    "pnd": ("people", "pnd"),
}


def templates_in_role(article: Article, role: str) -> list[Template]:
    return _by_role(article).get(role, [])


def names_pattern(names: Iterable[str]) -> str:
    """A pattern for some words. A word that ends in `*` stands for all that begin so."""
    return "|".join(re.escape(name[:-1]) + ".*" if name.endswith("*") else re.escape(name) for name in names) or "(?!)"


def heading_pattern(names: Iterable[str]) -> re.Pattern[str]:
    return re.compile(rf"\n==++ *+(?i:{names_pattern(names)}) *+==")


@per_wiki
def role_finder(wiki: Wiki) -> Callable[[str], str | None]:
    """From a call's head to its template's role."""
    groups = (f"({names_pattern(wiki.words(topic).get(key, ()))})" for topic, key in _WORDS.values())
    pattern, roles = re.compile("|".join(groups), re.IGNORECASE), list(_WORDS)

    @lru_cache(maxsize=1 << 16)
    def role_of(head: str) -> str | None:
        name = wiki.template_name(head)
        match = name and name.find(pattern.fullmatch)
        return roles[match.lastindex - 1] if match and match.lastindex else None

    return role_of


@view
def _by_role(article: Article) -> dict[str, list[Template]]:
    found: dict[str, list[Template]] = {}
    role_of = role_finder(article.wiki)
    for template in walk(article.templates):
        if role := role_of(template.head):
            found.setdefault(role, []).append(template)
    return {role: without_heaps(templates) for role, templates in found.items()}
