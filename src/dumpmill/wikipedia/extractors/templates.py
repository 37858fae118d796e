"""Which templates a page uses."""

from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple

from dumpmill.wikipedia import sites
from dumpmill.wikipedia.article import Article, Triple, view
from dumpmill.wikipedia.wiki import Wiki, per_wiki
from dumpmill.wikipedia.wikitext.templates import MAX_DEPTH, Template


class _Used(NamedTuple):
    outermost: list[Triple]
    nested: list[Triple]


def article_templates(article: Article) -> list[Triple]:
    return _used(article).outermost


def nested_templates(article: Article) -> list[Triple]:
    return _used(article).nested


@view
def _used(article: Article) -> _Used:
    used = _Used([], [])
    if article.templates:
        _collect(article, article.templates, used.outermost, used.nested, MAX_DEPTH)
    return used


def _collect(
    article: Article, templates: list[Template], level: list[Triple], nested: list[Triple], depth: int
) -> None:
    predicate = f"<{article.wiki.site.property_base}wikiPageUsesTemplate>"
    classify = _classifier(article.wiki)
    for template in templates:
        resource, kind = classify(template.head)
        if kind == "text" or (kind == "address" and "//" in template.arguments.get("1", "")):
            continue
        if kind != "wrapper":
            level.append((article.resource, predicate, resource, template.start))
        if template.children and depth > 1:
            _collect(article, template.children, level if kind == "wrapper" else nested, nested, depth - 1)


@per_wiki
def _classifier(wiki: Wiki) -> Callable[[str], tuple[str, str | None]]:
    """From a call's head to its template's resource, and its kind if it is presentational."""
    kinds = {name: kind for kind, names in wiki.words("presentational").items() for name in names}

    @lru_cache(maxsize=1 << 16)
    def classify(head: str) -> tuple[str, str | None]:
        name = wiki.template_name(head)
        if name is None:
            return "", "wrapper"
        stem, _, code = name.written.partition("-")
        family = f"{stem}-*" if sites.resolve(code) else ""
        return name.resource, name.find(kinds.get) or kinds.get(family)

    return classify
