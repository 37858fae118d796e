import random
import re

import pytest
from pyoxigraph import RdfFormat, parse

from dumpmill.wikipedia.article import Article
from dumpmill.wikipedia.extractors.infobox import definition, infobox_properties
from lexical import assert_valid, muddled_value
from wikis import article, objects, tangled, triples


def terms(value, name="a", language="en"):
    found = triples("infobox-properties", f"{{{{Box|{name}={value}|blank=}}}}", language=language)
    return [re.sub(r"http://(?:www\.w3\.org/.*#|(?:\w+\.)?dbpedia\.org/\w+/)", "", term) for _, _, term in found]


def test_a_range_of_pages_is_no_period():
    assert terms("433-460", "pages") == ['"433-460"@en', '"433"^^<integer>']
    assert terms("1579–84", "Seiten", "de") == ['"1579–84"@de', '"1579"^^<integer>']
    assert terms("12–15", "2pp") == ['"12–15"@en', '"12"^^<integer>']
    assert terms("433-460", "reign") == ['"433"^^<integer>', '"460"^^<integer>']


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        ("1,453 (2011)", ['"1453"^^<integer>']),
        ("−3.5", ['"−3.5"@en', '"-3.5"^^<double>']),
        ("-3.5", ['"-3.5"^^<double>']),
        ("+ 1.3", ['"+ 1.3"@en', '"1.3"^^<double>']),
        ("+49", ['"+49"@en']),
        ("4K", ['"4K"@en']),
        ("1990s", ['"1990s"@en']),
        ("1{{unheard of|x}}000", []),
        ("[[Ana]]", ["<Ana>"]),
        ("{{ubl|[[Ana|Ann]]}}", ["<Ana>", '"Ann"@en']),
        ("[[Ana]], [[Bo]], others", ['"Ana, Bo, others"@en', "<Ana>", "<Bo>"]),
        ("{{small|Acting}}", ['"(Acting)"@en', '"Acting"@en']),
        ("Keel  Mast", ['"Keel  Mast"@en']),
        ("Keel: [[Oak]]\nMast: [[Fir]]", ['"Keel: Oak\\nMast: Fir"@en']),
        ("H<sub>2</sub>O", ['"H₂O"@en', '"H2O"@en']),
        ("2 sons", ['"2 sons"@en', '"2"^^<integer>']),
        ("1.5 million members", ['"1.5 million members"@en', '"1500000"^^<integer>']),
        ("50 k members", ['"50 k members"@en']),
        ("10 Keel Street", ['"10 Keel Street"@en']),
        ("19th century", ['"19th century"@en']),
        ("2 or 3 sons", ['"2 or 3 sons"@en']),
        ("49.5% Orvalian", ['"49.5% Orvalian"@en', '"49.5"^^<double>']),
        ("[[Tessim]] 45.8%", ['"Tessim 45.8%"@en', '"45.8"^^<perCent>']),
        ("less than 5%", ['"less than 5%"@en']),
        ("width:33%", ['"width:33%"@en']),
        ("1989 in Orvale", ['"1989 in Orvale"@en', '"1989"^^<integer>']),
        ("1992–1997, 2003–2014", ['"1992–1997, 2003–2014"@en', '"1992"^^<integer>']),
        ("1986 to present", ['"1986"^^<integer>']),
        ("1500 to 2500", ['"1500 to 2500"@en']),
        ("1 E8", ['"100000000"^^<integer>']),
        ("160x120px", ['"160"^^<integer>']),
        ("27 October 1998*", ['"1998-10-27"^^<date>']),
        ("2012-04-23T11:27:14Z", ['"2012-04-23"^^<date>']),
        ("23rd", ['"23"^^<integer>']),
        ("300px", ['"300"^^<integer>']),
        ("00152", ['"00152"@en']),
        ("0-452-28424-4", ['"0-452-28424-4"@en']),
        ("1533-2928", ['"1533-2928"@en']),
        ("1958–86", ['"1958"^^<integer>', '"1986"^^<integer>']),
        ("{{birth date|1950|3|4}}", ['"1950-03-04"^^<date>']),
        ("July 24, 1969, 16:50 UTC", ['"1969-07-24"^^<date>']),
        ("4 May", ['"--05-04"^^<gMonthDay>']),
        ("June 2013", ['"June 2013"@en']),
        ("$3.6 trillion", ['"3600000000000.0"^^<usDollar>']),
        ("90 minutes", ['"5400.0"^^<second>']),
        ("5 m", ['"5.0"^^<metre>']),
        ("6 ft 4 in", ['"193.04"^^<centimetre>']),
        ("4:30", ['"4:30"@en']),
        ("66/30/0/W", ['"-66.5"^^<double>']),
        ("[[Ana]] <small>(acting)</small><br>[[Bo]], [[Cy]]", ["<Ana>", '"Ana"@en', "<Bo>", "<Cy>"]),
        ("[[File:Flag.svg|20px]]&nbsp;[[Keel]]", ["<Keel>"]),
        ("Mayor of [[Keel]]", ['"Mayor of Keel"@en']),
        ("Birds ''(Aves)''", ['"Birds"@en']),
        ("Flag (1897).svg", ['"Flag (1897).svg"@en']),
        ("#ddd", ['"#ddd"@en']),
        ("[https://keel.example/a?b Keel]", ["<https://keel.example/a?b>"]),
        ("{{unheard of}}", []),
    ],
)
def test_a_value_is_typed_by_its_looks(value, expected):
    assert terms(value) == expected


def test_the_language_and_the_parameter_decide_what_is_in_doubt():
    assert terms("16.814", language="de") == ['"16814"^^<integer>']
    assert terms("4:30", name="length2") == ['"270.0"^^<second>']


@pytest.mark.parametrize(("language", "value"), [("ru", "1237 год"), ("ru", "1237 г."), ("uk", "1237 рік")])
def test_a_year_is_no_duration_or_weight(language, value):
    assert terms(value, language=language) == ['"1237"^^<integer>']


def test_only_a_serial_number_may_lose_its_zeros():
    assert terms("0042", "id") == ['"0042"@en', '"42"^^<integer>']
    assert terms("0042", "postal_code") == ['"0042"@en']


def test_a_count_needs_the_languages_words_for_thousands():
    assert terms("6100万人", language="ja") == ['"6100万人"@ja', '"61000000"^^<integer>']
    assert terms("17世紀", language="ja") == ['"17世紀"@ja']
    assert terms("150 tyukstūšys", language="ltg") == ['"150 tyukstūšys"@ltg']


@pytest.mark.parametrize(
    ("name", "end"), [("height(m)", "height(m)_"), ("km²", "km²_"), ("no.", "no."), ("2pp", "2pp"), ("नाम", "नाम")]
)
def test_a_predicate_ends_in_an_xml_name(name, end):
    [(_, predicate, _)] = triples("infobox-properties", f"{{{{Box|{name}=x|blank=}}}}")
    assert predicate == f"<http://dbpedia.org/property/{end}>"


def test_a_japanese_date_also_gives_its_day():
    assert terms("1950年3月4日", language="ja") == ['"1950-03-04"^^<date>', '"--03-04"^^<gMonthDay>']


@pytest.mark.parametrize("call", ["{{Cite web|a=1|b=2}}", "{{Box|a=1}}", "{{Box|x|y|a=1|b=2}}", "{{#if:|a=1|b=2}}"])
def test_what_is_no_infobox(call):
    assert triples("infobox-properties", call) == []


def test_predicates_and_their_definitions():
    page = article("{{Box\n|Birth_date2=x\n|image=y\n|äußere höhe?=z}}")
    found = infobox_properties(page)
    assert [(predicate, page.text[offset]) for _, predicate, _, offset in found] == [
        ("<http://dbpedia.org/property/birthDate>", "x"),
        ("<http://dbpedia.org/property/äußereHöhe%3F_>", "z"),
    ]
    assert [list(definition(page.wiki, triple[1]))[1][2] for triple in found] == [
        '"birth date"@en',
        '"äußere höhe?"@en',
    ]


@pytest.mark.parametrize("language", ["en", "de", "ja", "tr", "cr"])
def test_any_value_gives_valid_rdf(language):
    chance, blank, found = random.Random(5), article("", language=language), []
    for _ in range(2000):
        text = f"{{{{Box|length={muddled_value(chance)}|{tangled(chance, 4)}={muddled_value(chance)}|c=}}}}"
        for triple in infobox_properties(Article(blank.page._replace(text=text), blank.wiki)):
            found += triple[:3], *definition(blank.wiki, triple[1])
    assert len(found) > 2000
    assert_valid(parse("".join(" ".join(triple) + " .\n" for triple in found), RdfFormat.N_TRIPLES))


@pytest.mark.parametrize(
    ("value", "term"),
    [
        ("12345678901234567890123", '"12345678901234567890123"^^<http://www.w3.org/2001/XMLSchema#integer>'),
        ("24/s", '"24/s"@en'),
        ("500 (2010) 600 (2011)", '"500, 600"@en'),
    ],
)
def test_a_figure_is_not_bent_into_another(value, term):
    assert objects("infobox-properties", f"{{{{Infobox ship|name=Tern|figure={value}}}}}")[1:] == [term]
