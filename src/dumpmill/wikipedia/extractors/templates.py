"""Which templates a page uses."""

from dataclasses import dataclass
from functools import lru_cache

from dumpmill.wikipedia import sites
from dumpmill.wikipedia.article import Article, Triple, view
from dumpmill.wikipedia.wiki import Wiki, per_wiki
from dumpmill.wikipedia.wikitext.templates import Template


@dataclass(slots=True)
class _Used:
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
        _collector(article.wiki).collect(article.resource, article.templates, used)
    return used


class _Collector:
    def __init__(self, wiki: Wiki) -> None:
        self._wiki = wiki
        self._predicate = f"<{wiki.site.property_base}wikiPageUsesTemplate>"
        self._kinds = {name: kind for kind, names in wiki.words("presentational").items() for name in names}
        self._classified = lru_cache(maxsize=1 << 16)(self._classify)

    def collect(self, page: str, templates: list[Template], used: _Used) -> None:
        predicate, classified = self._predicate, self._classified
        levels = [(iter(templates), used.outermost)]
        while levels:
            rest, found = levels[-1]
            for template in rest:
                resource, kind = classified(template.head)
                if kind == "text" or (kind == "address" and _shows_address(template)):
                    continue
                if kind != "wrapper":
                    found.append((page, predicate, resource, template.start))
                if template.children:
                    levels.append((iter(template.children), found if kind == "wrapper" else used.nested))
                    break
            else:
                levels.pop()

    def _classify(self, head: str) -> tuple[str, str | None]:
        """The resource of the template that a head calls, and its kind if it is presentational."""
        name = self._wiki.template_name(head)
        if name is None:
            return "", "wrapper"
        stem, _, code = name.written.partition("-")
        family = f"{stem}-*" if sites.resolve(code) else ""
        return name.resource, name.find(self._kinds.get) or self._kinds.get(family)


def _shows_address(template: Template) -> bool:
    return template.text.find("//", template.start, template.end) >= 0 and "//" in template.arguments.get("1", "")


_collector = per_wiki(_Collector)
