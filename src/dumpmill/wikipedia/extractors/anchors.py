"""How long a page is, how many links it has, and what they say."""

from collections.abc import Iterator

from dumpmill.rdf.terms import literal, typed
from dumpmill.rdf.vocabulary import DBO, XSD
from dumpmill.wikipedia.article import Article, Triple
from dumpmill.wikipedia.render import plain_text


def page_length(article: Article) -> Iterator[Triple]:
    yield article.resource, DBO.wikiPageLength, typed(len(article.page.text), XSD.nonNegativeInteger), None


def out_degree(article: Article) -> Iterator[Triple]:
    names = article.links.names
    yield article.resource, DBO.wikiPageOutDegree, typed(len(names) - names.count(""), XSD.nonNegativeInteger), None


def anchor_text(article: Article) -> list[Triple]:
    """Labels with templates are left out, because this pass knows none."""
    wiki, links = article.wiki, article.links
    base, tag, predicate = wiki.site.resource_base, wiki.site.tag, DBO.wikiPageWikiLinkText
    elsewhere = {match for _, match in links.special}
    triples: list[Triple] = []
    for name, match in zip(links.names, links.matches, strict=True):
        plain, other, label = match.groups()
        if not name or (other and match in elsewhere):
            continue
        if plain and not label and "''" not in plain:
            term = f'"{plain}"@{tag}'  # such a title has nothing to render or to escape
        elif "{" not in (written := label or plain or other.strip().removeprefix(":")) and (
            text := plain_text(written, wiki)
        ):
            term = literal(text, tag)
        else:
            continue
        triples.append((f"<{base}{name.replace(' ', '_')}>", predicate, term, match.start()))
    return triples
