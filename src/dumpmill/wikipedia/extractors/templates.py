"""Which templates a page uses."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from dumpmill.wikipedia.article import Article, Triple, view
from dumpmill.wikipedia.wiki import Wiki
from dumpmill.wikipedia.wikitext.templates import MAX_DEPTH, Template


class _Used(NamedTuple):
    outermost: list[Triple]
    nested: list[Triple]


def article_templates(article: Article) -> Iterator[Triple]:
    return iter(_used(article).outermost)


def nested_templates(article: Article) -> Iterator[Triple]:
    return iter(_used(article).nested)


@view
def _used(article: Article) -> _Used:
    used = _Used([], [])
    subject, wiki = article.resource, article.wiki
    predicate = f"<{wiki.site.property_base}wikiPageUsesTemplate>"
    presentational = _presentational(wiki)

    def collect(templates: list[Template], triples: list[Triple], depth: int) -> None:
        for template in templates:
            name = wiki.template_name(template.head)
            kind = name and (presentational.get(name.written) or presentational.get(name.target))
            if kind == "text" or (kind == "address" and "//" in template.arguments.get("1", "")):
                continue
            listed = name is not None and kind != "wrapper"
            if name and listed:
                triples.append((subject, predicate, name.resource, template.start))
            if template.children and depth < MAX_DEPTH:
                collect(template.children, used.nested if listed else triples, depth + 1)

    collect(article.templates, used.outermost, 1)
    return used


@cache
def _presentational(wiki: Wiki) -> dict[str, str]:
    return {name: kind for kind, names in wiki.words("presentational").items() for name in names}
