"""Where a page's subject is on Earth."""

from collections.abc import Iterator
from functools import cache

from dumpmill.rdf.vocabulary import GEO, GEORSS, RDF, XSD
from dumpmill.wikipedia.article import Article, Triple
from dumpmill.wikipedia.values.coordinates import CoordinateReader, Point
from dumpmill.wikipedia.wiki import Wiki
from dumpmill.wikipedia.wikitext.templates import walk


def geo_coordinates(article: Article) -> Iterator[Triple]:
    """The first coordinates on the page."""
    wiki = article.wiki
    reader = coordinate_reader(wiki)
    for template in walk(article.templates):
        name = wiki.template_name(template.head)
        if name is None:
            continue
        known = name.written if name.written in reader.templates else name.target
        if known in reader.templates and (point := reader.read(known, template.arguments)):
            yield from point_triples(article.resource, point, template.start)
            return


def point_triples(subject: str, point: Point, offset: int) -> Iterator[Triple]:
    yield subject, RDF.type, GEO.SpatialThing, offset
    yield subject, GEO.lat, f'"{point.latitude}"^^{XSD.float}', offset
    yield subject, GEO.long, f'"{point.longitude}"^^{XSD.float}', offset
    yield subject, GEORSS.point, f'"{point.latitude} {point.longitude}"', offset


@cache
def coordinate_reader(wiki: Wiki) -> CoordinateReader:
    return CoordinateReader(wiki.words("coordinates"))
