"""Points in the values of an infobox."""

from collections.abc import Iterator, Sequence

from dumpmill.rdf.terms import typed
from dumpmill.rdf.vocabulary import GEO, GEORSS, RDF, XSD
from dumpmill.wikipedia.render import plain_text
from dumpmill.wikipedia.values.coordinates import CoordinateReader, Point
from dumpmill.wikipedia.wiki import Wiki, per_wiki
from dumpmill.wikipedia.wikitext.templates import Template, parse_templates, walk


def first_point(templates: list[Template], wiki: Wiki) -> tuple[Point, int] | None:
    """The point of the first coordinate template that has one, and that template's offset."""
    reader = _reader(wiki)
    for template in walk(templates):
        name = wiki.template_name(template.head)
        known = name and name.find(lambda each: each if each in reader.templates else None)
        if known and (point := reader.read(known, template.arguments)):
            return point, template.start
    return None


def point_in(wikitext: str, wiki: Wiki) -> Point | None:
    """From a coordinate template, or from text such as `52°31′N 13°24′E`."""
    if "{{" not in wikitext:
        return _reader(wiki).read_text(plain_text(wikitext, wiki))
    found = first_point(parse_templates(wikitext), wiki)
    return found[0] if found else None


def point_of(latitude: Sequence[str], longitude: Sequence[str], wiki: Wiki) -> Point | None:
    """Each is a whole angle, or degrees, minutes, seconds and a hemisphere."""
    north, east = ("/".join(plain_text(part, wiki) for part in axis) for axis in (latitude, longitude))
    return _reader(wiki).read_axes(north, east)


def angle_in(text: str, wiki: Wiki) -> float | None:
    return _reader(wiki).read_angle(text)


def point_triples(subject: str, point: Point, offset: int) -> Iterator[tuple[str, str, str, int]]:
    yield subject, RDF.type, GEO.SpatialThing, offset
    yield subject, GEO.lat, typed(point.latitude, XSD.float), offset
    yield subject, GEO.long, typed(point.longitude, XSD.float), offset
    yield subject, GEORSS.point, f'"{point.latitude} {point.longitude}"', offset


@per_wiki
def _reader(wiki: Wiki) -> CoordinateReader:
    return CoordinateReader(wiki.words("coordinates"))
