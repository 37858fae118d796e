"""Which templates a page uses."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import NamedTuple

from dumpmill.wikipedia.article import Article, Triple, view
from dumpmill.wikipedia.wiki import Wiki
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
    subject, wiki = article.resource, article.wiki
    predicate = f"<{wiki.site.property_base}wikiPageUsesTemplate>"
    classify = _classifier(wiki)

    def collect(templates: list[Template], triples: list[Triple], depth: int) -> None:
        for template in templates:
            resource, kind = classify(template.head)
            if kind == "text" or (kind == "address" and "//" in template.arguments.get("1", "")):
                continue
            listed = kind != "wrapper"
            if listed:
                triples.append((subject, predicate, resource, template.start))
            if template.children and depth < MAX_DEPTH:
                collect(template.children, used.nested if listed else triples, depth + 1)

    collect(article.templates, used.outermost, 1)
    return used


@cache
def _classifier(wiki: Wiki) -> Callable[[str], tuple[str, str | None]]:
    """From a call's head to its template's resource, and its kind if it is presentational."""
    kinds = {name: kind for kind, names in wiki.words("presentational").items() for name in names}

    @lru_cache(maxsize=1 << 16)
    def classify(head: str) -> tuple[str, str | None]:
        name = wiki.template_name(head)
        if name is None:
            return "", "wrapper"
        family = f"{name.written.partition('-')[0]}-*" if "-" in name.written else ""
        return name.resource, kinds.get(name.written) or kinds.get(name.target) or kinds.get(family)

    return classify
