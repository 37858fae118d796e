"""Where a page's subject is on Earth."""

from collections.abc import Iterator

from dumpmill.wikipedia.article import Article, Triple
from dumpmill.wikipedia.values.points import first_point, point_triples


def geo_coordinates(article: Article) -> Iterator[Triple]:
    """The first coordinates on the page."""
    if found := first_point(article.templates, article.wiki):
        yield from point_triples(article.resource, *found)
