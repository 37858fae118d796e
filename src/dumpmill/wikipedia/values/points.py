"""Points in the values of an infobox."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from dumpmill.rdf.terms import typed
from dumpmill.rdf.vocabulary import GEO, GEORSS, RDF, XSD
from dumpmill.wikipedia.render import plain_text
from dumpmill.wikipedia.render.markup import without_struck_text
from dumpmill.wikipedia.values.coordinates import CoordinateReader, Point
from dumpmill.wikipedia.wiki import Wiki, per_wiki
from dumpmill.wikipedia.wikitext.templates import Template, parse_templates, walk, without_heaps


def first_point(templates: list[Template], wiki: Wiki) -> tuple[Point, int] | None:
    """The point of the first coordinate template that has one, and that template's offset."""
    reader, known_as = _reader(wiki), _known_as(wiki)
    for template in without_heaps([template for template in walk(templates) if known_as(template.head)]):
        if point := reader.read(known_as(template.head), template.arguments):
            return point, template.start
    return None


def point_in(wikitext: str, wiki: Wiki) -> Point | None:
    """From a coordinate template, or from text such as `52°31′N 13°24′E`."""
    if "{{" not in wikitext:
        return _reader(wiki).read_text(plain_text(wikitext, wiki))
    found = first_point(parse_templates(without_struck_text(wikitext)), wiki)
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
def _known_as(wiki: Wiki) -> Callable[[str], str]:
    """From a call's head to the name of its coordinate template. Empty for any other."""
    names = {name: name for name in _reader(wiki).templates}

    @lru_cache(maxsize=1 << 16)
    def known_as(head: str) -> str:
        name = wiki.template_name(head)
        return (name and name.find(names.get)) or ""

    return known_as


@per_wiki
def _reader(wiki: Wiki) -> CoordinateReader:
    return CoordinateReader(wiki.words("coordinates"))
