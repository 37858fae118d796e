"""Datasets made from a page's links."""

from collections.abc import Iterator

from dumpmill.rdf.terms import address
from dumpmill.rdf.vocabulary import DBO, DCT, RDF, SKOS
from dumpmill.wikipedia.article import Article, Fan, Triple
from dumpmill.wikipedia.titles import CATEGORY
from dumpmill.wikipedia.wikitext.links import external_links as find_addresses


def page_links(article: Article) -> Fan:
    return Fan(article.resource, DBO.wikiPageWikiLink, article.wiki.site.resource_base, article.links)


def article_categories(article: Article) -> Iterator[Triple]:
    for title, match in article.links.special:
        if title.namespace == CATEGORY and not (title.language or title.escaped):
            yield article.resource, DCT.subject, title.resource, match.start()


def skos_categories(article: Article) -> Iterator[Triple]:
    yield article.resource, RDF.type, SKOS.Concept, None
    yield article.resource, SKOS.prefLabel, article.wiki.text(article.name), None
    for title, match in article.links.special:
        if title.namespace == CATEGORY and not title.language:
            yield article.resource, SKOS.related if title.escaped else SKOS.broader, title.resource, match.start()


def interlanguage_links(article: Article) -> Iterator[Triple]:
    for title, match in article.links.special:
        if title.language and not title.escaped:
            yield article.resource, DBO.wikiPageInterLanguageLink, title.resource, match.start()


def external_links(article: Article) -> Iterator[Triple]:
    for url, offset in find_addresses(article.text):
        if iri := address(url):
            yield article.resource, DBO.wikiPageExternalLink, iri, offset
