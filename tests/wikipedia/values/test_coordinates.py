import random

import pytest

from dumpmill.wikipedia import languages
from dumpmill.wikipedia.values.coordinates import CoordinateReader


def read(call, language="en"):
    name, *parts = call.split("|")
    positional = (part for part in parts if "=" not in part)
    arguments = {str(position): part for position, part in enumerate(positional, 1)}
    arguments.update(part.split("=", 1) for part in parts if "=" in part)
    return CoordinateReader(languages.words(language, "coordinates")).read(name, arguments)


@pytest.mark.parametrize(
    ("language", "call", "point"),
    [
        ("en", "Coord|64|-152", (64, -152)),
        ("en", "Coord|−12.5|.25|type:city(3000)_region:US|display=title", (-12.5, 0.25)),
        ("en", "Coord|12.5|S|45.25|W", (-12.5, -45.25)),
        ("en", "Coord|12|30|s|45|15|w||globe:Earth_type:isle", (-12.5, -45.25)),
        ("en", "Coor title dms|12|30|36|N|045|15|00|E|", (12.51, 45.25)),
        ("en", "Coord|12|30||N|45|||E", (12.5, 45)),
        ("en", "Coord|12|29|60|N|-45|E", (12.5, -45)),
        ("en", "Coord|12.5, 45.25", (12.5, 45.25)),
        ("en", "Coord|12.5,45.25", (12.5, 45.25)),
        ("en", "Coord|90|S|180|W", (-90, -180)),
        ("en", "Geolinks-US-streetscale|12.5|-45.25|Town hall", (12.5, -45.25)),
        ("en", "Mapit-AUS-suburbscale|long=145.25|lat=-12.5", (-12.5, 145.25)),
        ("en", "Coord|lat_deg=12|lat_min=30|lat_dir=S|lon_deg=45|lon_min=15", (-12.5, 45.25)),
        ("de", "Coordinate|NS=12/30/36/S|EW=45/15//O|type=city", (-12.51, 45.25)),
        ("de", "Coordinate|NS=12.123456|EW=-45.654321", (12.123456, -45.654321)),
        ("de", "Coordinate|NS=4//|EW=53///W", (4, -53)),
        ("de", "Coordinate|NS=-0/30|EW=45,25", (-0.5, 45.25)),
        ("als", "Koordinate Artikel|12_30_N_45_15_O_type:city(30)|12° 30′ N, 45° 15′ O", (12.5, 45.25)),
        ("es", "Coordenadas|12|30|N|45|15|O", (12.5, -45.25)),
        ("fr", "Coord|12,5|N|45,25|O", (12.5, -45.25)),
        ("fr", "Coord|12/30/36|45/15", (12.51, 45.25)),
        ("nl", "Coördinaten|12_30_0_Z_45_15_0_O_|12° 30' ZB", (-12.5, 45.25)),
        ("pl", "Współrzędne|12°30′36″N&nbsp;45°15'E|umieść=na górze", (12.51, 45.25)),
        ("hu", "Koord|d|12|30|ny|45|15", (-12.5, -45.25)),
        ("fa", "مختصات|۱۲٫۵|N|۴۵|۱۵|E", (12.5, 45.25)),
        ("ko", "좌표|12|30|N|45|15|E", (12.5, 45.25)),
    ],
)
def test_reads_each_form(language, call, point):
    assert read(call, language) == pytest.approx(point, abs=1e-9)


@pytest.mark.parametrize(
    "call",
    [
        "Coord",
        "Coord|display=title",
        "Coord|12.5",
        "Coord|12/30",
        "Coord||12|45",
        "Coord|12|30|N",
        "Coord|12|30|45|15",
        "Coord|12|30|X|45|15|Y",
        "Coord|12|30|N|45|15|O",
        "Coord|12|E|45|N",
        "Coord|||N|||E",
        "Coord|91|0",
        "Coord|90|1|N|0|0|E",
        "Coord|0|180.5",
        "Coord|12|61|N|45|0|E",
        "Coord|12|-5|N|45|0|E",
        "Coord|12.5|30|N|45|0|E",
        "Coord|-12|S|45|E",
        "Coord|1.2.3|45",
        "Coord|nan|inf",
        "Coord|1e1|45",
        "Coord|{{#expr:12+1}}|45",
        "Coord|12|{{{minutes}}}|N|45|15|E",
        "Coord|12|N|45|E|type:landmark_globe:Moon",
        "Coordinate|NS=12|EW=45|globe=mars",
        "Coordinate|NS=12|EW=",
        "Convert|12|45",
    ],
)
def test_gives_no_point_rather_than_a_doubtful_one(call):
    assert read(call) is None


def test_zero_has_no_sign():
    assert repr(tuple(read("Coord|0|S|-0.0|E"))) == "(0.0, 0.0)"


def test_every_way_of_writing_a_point_agrees():
    chance = random.Random(1)
    for _ in range(200):
        halves = [
            (chance.randrange(limit), chance.randrange(60), chance.randrange(600) / 10, chance.choice(letters))
            for limit, letters in ((90, "NS"), (180, "EW"))
        ]
        point = tuple((d + m / 60 + s / 3600) * (-1 if letter in "SW" else 1) for d, m, s, letter in halves)
        parts = [[str(part) for part in half] for half in halves]
        for call in (
            "Coord|" + "|".join(parts[0] + parts[1]),
            "Coord|" + "_".join(parts[0] + parts[1]).replace(".", ","),
            "Coord|{}°{}′{}″{} {}°{}′{}″{}".format(*parts[0], *parts[1]),
            f"Coordinate|NS={'/'.join(parts[0])}|EW={'/'.join(parts[1])}",
            "Coord|{:.12f}|{:.12f}".format(*point),
        ):
            assert read(call) == pytest.approx(point, abs=1e-9), call


def test_any_arguments_give_a_point_on_earth_or_none():
    chance = random.Random(2)
    pieces = [*"||||/_-.,° :NSEW", "1", "45", "200", "²", "۴", "9" * 400]
    points = [read("Coord|" + "".join(chance.choices(pieces, k=chance.randrange(9)))) for _ in range(5000)]
    assert any(points)
    assert all(abs(point.latitude) <= 90 and abs(point.longitude) <= 180 for point in points if point)
