import random

import pyoxigraph
import pytest

from dumpmill.rdf.terms import address, escape_name, literal
from wikis import tangled


def parsed(term):
    (quad,) = pyoxigraph.parse(f"<a:s> <a:p> {term} .\n".encode(), pyoxigraph.RdfFormat.N_TRIPLES)
    return quad.object.value


@pytest.mark.parametrize(
    "url",
    [
        "https://Orvale.example/a//B?x=1&y=%2E#top",
        "http://user:secret@orvale.example:8080/ü/語?q=(a)'b'",
        "http://[::1]:80/",
        "mailto:harbour@orvale.example",
    ],
)
def test_a_valid_address_stays_as_written(url):
    assert address(url) == f"<{url}>"


@pytest.mark.parametrize(
    ("url", "escaped"),
    [
        ("http://a.example/#b#c", "http://a.example/#b%23c"),
        ("http://a@b@c.example/", "http://a%40b@c.example/"),
        ("http://a.example:port/", "http://a.example%3Aport/"),
        ("http://a.example/100%/%4", "http://a.example/100%25/%254"),
        ("http://a.example/\ufffd\ue000", "http://a.example/%EF%BF%BD%EE%80%80"),
        ("http://[a]/b[1] c", "http://%5Ba%5D/b%5B1%5D%20c"),
    ],
)
def test_only_what_a_parser_rejects_is_escaped(url, escaped):
    assert address(url) == f"<{escaped}>"


def test_a_relative_address_is_none():
    assert address("orvale.example/quay") is None


def test_any_text_makes_valid_terms():
    chance = random.Random(1)
    for _ in range(5000):
        text = tangled(chance, 12)
        assert parsed(literal(text, "en")) == text
        assert parsed(f"<http://a.example/{escape_name(text)}>")
        assert parsed(address(f"http:{text}"))
        assert parsed(address(f"http://{text}"))


def test_every_character_makes_valid_terms():
    text = "".join(map(chr, range(0x110000)))
    assert parsed(f"<http://a.example/{escape_name(text)}>")
    assert len(parsed(literal(text))) == len(text)
