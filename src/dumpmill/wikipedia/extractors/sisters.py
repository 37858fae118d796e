"""The pages that are about the same thing: on Wikimedia Commons, and a category's main article."""

from collections.abc import Iterator

from dumpmill.rdf.vocabulary import DBO, OWL
from dumpmill.wikipedia.article import Article, Triple
from dumpmill.wikipedia.extractors.roles import templates_in_role
from dumpmill.wikipedia.titles import CATEGORY, MAIN, wikipedia_titles

_SWITCHES = ("", "no", "n", "yes", "y")


def commons_page_links(article: Article) -> Iterator[Triple]:
    for written, namespace, offset in _commons_pages(article):
        title = wikipedia_titles("commons").parse(_with_page_name(written, article), namespace)
        if title and not title.language:
            yield article.resource, OWL.sameAs, title.resource, offset
            return


def topical_concepts(article: Article) -> Iterator[Triple]:
    for template in templates_in_role(article, "main article"):
        written = [value for name, value in template.arguments.items() if name.isdecimal() and value]
        for name in written or [article.name]:
            name = _with_page_name(name, article).removeprefix("[[").removesuffix("]]").partition("|")[0]
            title = article.wiki.titles.parse(name)
            if title and title.namespace == MAIN and not title.language:
                yield article.resource, DBO.mainArticleForCategory, title.resource, template.start


def _commons_pages(article: Article) -> Iterator[tuple[str, int, int]]:
    """Each name, its default namespace and its offset. Only a category is the same as its files' category."""
    is_category = article.page.namespace == CATEGORY
    for template in templates_in_role(article, "commons"):
        named = template.arguments.get("1")
        yield named or article.name, CATEGORY if is_category and not named else MAIN, template.start
    for template in templates_in_role(article, "commons category") if is_category else ():
        yield template.arguments.get("1") or article.name, CATEGORY, template.start
    for template in templates_in_role(article, "sister box"):
        if (named := template.arguments.get("commons", "")).lower() not in _SWITCHES:
            yield named, MAIN, template.start


def _with_page_name(written: str, article: Article) -> str:
    return written.replace("{{PAGENAME}}", article.name).partition("{{!}}")[0]
