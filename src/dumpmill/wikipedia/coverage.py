"""Counts the infoboxes that articles use, with and without a mapping."""

import re
from collections import Counter
from collections.abc import Callable, Iterable
from functools import lru_cache
from typing import NamedTuple

from dumpmill.wikipedia.article import Article
from dumpmill.wikipedia.ontology.page import mapping_index
from dumpmill.wikipedia.statistics import ARTICLES, MAPPED, UNMAPPED, WITH_INFOBOX, WITH_MAPPED_INFOBOX
from dumpmill.wikipedia.wiki import Wiki, per_wiki

_PARAMETER_LINES = re.compile(r"(?:[^\n]*+(?:\n(?![ \t]*\|?[^\n=|{]+=)[^\n]*+)*+\n){5}")


class _Kind(NamedTuple):
    key: str
    mapped: bool
    by_name: bool


def count_infoboxes(articles: Iterable[Article], counts: Counter[str]) -> None:
    for article in articles:
        if article.page.redirect is None:
            counts[ARTICLES] += 1
            if found := _infoboxes(article):
                counts[WITH_INFOBOX] += 1
                counts[WITH_MAPPED_INFOBOX] += any(found.values())
                for key in found:
                    counts[key] += 1


def _infoboxes(article: Article) -> dict[str, bool]:
    """An infobox is called one, or like a taxobox has five lines of parameters before the first heading."""
    text, kind_of = article.text, _kinds(article.wiki)
    lead_end = heading if (heading := text.find("\n==")) >= 0 else len(text)
    found = {}
    for template in article.templates:
        if (kind := kind_of(template.head)) and (
            kind.by_name or (template.start < lead_end and _PARAMETER_LINES.match(text, template.start, template.end))
        ):
            found[kind.key] = kind.mapped
    return found


@per_wiki
def _kinds(wiki: Wiki) -> Callable[[str], _Kind | None]:
    words, look_up = wiki.words("infobox"), mapping_index(wiki).look_up

    @lru_cache(maxsize=1 << 16)
    def kind_of(head: str) -> _Kind | None:
        if not (name := wiki.template_name(head)):
            return None
        mapped = look_up(head) is not None
        by_name = any(word in f"{name.written}\n{name.target}".lower() for word in words["infobox_words"])
        return _Kind(f"{MAPPED if mapped else UNMAPPED} {name.target}", mapped, by_name)

    return kind_of
