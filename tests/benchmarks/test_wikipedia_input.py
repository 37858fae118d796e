import bz2
from xml.etree import ElementTree

import pytest

from benchmarks.inputs.wikipedia import samples, write_dump


def assert_is_a_dump_of_distinct_pages(path, sources, language):
    write_dump(path, sources, 1)
    text = bz2.decompress(path.read_bytes())
    assert 1e6 <= len(text) < 1.5e6
    dump = ElementTree.fromstring(text)
    assert f"//{language}.wikipedia.org/" in dump.findtext("{*}siteinfo/{*}base")
    pages = dump.findall("{*}page")
    for field in ("{*}title", "{*}id", "{*}revision/{*}id"):
        assert len({page.findtext(field) for page in pages}) == len(pages) > 20


@pytest.mark.parametrize("language", ["en", "de"])
def test_a_dump_from_the_demo(tmp_path, language):
    path = tmp_path / "dump.xml.bz2"
    assert_is_a_dump_of_distinct_pages(path, samples(None)[language], language)
    text = bz2.decompress(path.read_bytes())
    assert b"[[Harrowmere 0]]" in text
    assert b"[[Harrowmere 1]]" in text


@pytest.mark.parametrize(
    ("kind", "sign"),
    [
        ("redirects", lambda xml: xml.count("<redirect") > 0.95 * xml.count("<page>")),
        ("tables", lambda xml: xml.count("{| class") == xml.count("<page>")),
        ("tiny", lambda xml: len(xml) / xml.count("<page>") < 1000),
        ("huge", lambda xml: xml.count("<page>") == 1 and len(xml) > 1_900_000),
        ("cyrillic", lambda xml: "[[Харрошмере" in xml and "{{Infobox" in xml),
        ("arabic", lambda xml: len(xml.encode()) > 1.1 * len(xml) and "[[Category:" in xml),
    ],
)
def test_other_kinds(tmp_path, kind, sign):
    write_dump(tmp_path / "dump.xml", samples(None)["en"], 0.3, False, kind)
    xml = (tmp_path / "dump.xml").read_text("utf-8")
    assert ElementTree.fromstring(xml).findall("{*}page") and sign(xml)


def test_a_dump_of_each_language_of_the_corpus(tmp_path, corpus):
    found = samples(corpus)
    assert {"en", "de", "ja"} <= found.keys()
    for language, sources in found.items():
        assert_is_a_dump_of_distinct_pages(tmp_path / "dump.xml.bz2", sources, language)
