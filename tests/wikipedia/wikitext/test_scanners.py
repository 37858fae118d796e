import random

import pytest

from dumpmill.wikipedia.wikitext.hidden import MARK, decode_entities, hide
from dumpmill.wikipedia.wikitext.templates import parse_templates, walk
from wikis import tangled


@pytest.mark.parametrize(
    ("source", "visible"),
    [
        ("a<!-- b -->c", "ac"),
        ("a<!-- never closed [[b]]", "a"),
        ('a<ref name="x">b</ref>c<REF name=y />d', f"a{MARK}c{MARK}d"),
        ("a<ref>never closed <math>b</math>", f"a<ref>never closed {MARK}"),
        ("<nowiki><!-- [a]</nowiki>b", f"{MARK}&#60;!-- &#91;a&#93;b"),
        ("<!-- <ref> -->a</ref>", "a</ref>"),
        ("<references>\n<ref>a</ref>\n</references >b", f"{MARK}b"),
        ("<refer>a</refer>", "<refer>a</refer>"),
    ],
)
def test_hiding(source, visible):
    assert hide(source) == visible


def test_hidden_lines_are_counted():
    chance = random.Random(2)
    for _ in range(2000):
        source = tangled(chance) + "§" + tangled(chance)
        visible = hide(source)
        if "§" in visible and "<nowiki>" not in source:
            hidden = sum(start <= visible.index("§") for start in hide.cut(source).hidden_line_starts())
            assert hidden + visible.partition("§")[0].count("\n") == source.partition("§")[0].count("\n")


def test_an_entity_needs_its_semicolon():
    assert decode_entities("?a=1&copy=2&amp;b=&#x41;&copyx;") == "?a=1&copy=2&b=A&copyx;"


@pytest.mark.parametrize(
    ("text", "sources"),
    [
        ("{{a|{{b}}}} {{c}}", ["{{a|{{b}}}}", "{{b}}", "{{c}}"]),
        ("{{a|{{b}} never closed", ["{{b}}"]),
        ("}} {{a}}}", ["{{a}}"]),
        ("{{a|{{{1|}}}}}", ["{{a|{{{1|}}}}}", "{{{1|}}}"]),
        ("{{{{{1}}}|a}}", ["{{{{{1}}}|a}}", "{{{1}}}"]),
        ("{{{a}}", ["{{a}}"]),
        ("{{a|\n{|\n| b\n|}\n}}", ["{{a|\n{|\n| b\n|}\n}}"]),
    ],
)
def test_braces_pair_as_in_mediawiki(text, sources):
    assert [template.source for template in walk(parse_templates(text))] == sources


def test_arguments():
    (template,) = parse_templates("{{a| x |k = [[b|c=d]] {{e|f=g}} |{{h|i=j}}|u=a=b|[[ open|k2=|u2}}")
    assert template.arguments == {
        "1": "x",
        "k": "[[b|c=d]] {{e|f=g}}",
        "2": "{{h|i=j}}",
        "u": "a=b",
        "3": "[[ open",
        "k2": "",
        "4": "u2",
    }


def test_galleries_and_conversions_keep_their_pipes():
    gallery = "<gallery>\na.jpg|Front\nb.jpg|alt=Back\n</gallery>"
    assert parse_templates(f"{{{{a|image={gallery}|name=-{{b|c}}-}}}}")[0].arguments == {
        "image": gallery,
        "name": "-{b|c}-",
    }


@pytest.mark.parametrize("unit", ["|", "|a=", "[[a|", "<gallery></b>", "-{a}-{", "[ "])
def test_two_megabytes_of_arguments(unit):
    (template,) = parse_templates("{{a|" + unit * (2_000_000 // len(unit)) + " |last=b}}")
    assert template.arguments["last"] == "b"


def test_written_arguments_are_read_back():
    chance = random.Random(3)
    values = ["a", "[[b|c]]", "[[File:d|[[e|f]] g]]", "{{h|i=[[j|k]]}}", "{{l|{{m|n}}}}", "[http://o p]", "q = r"]
    for _ in range(500):
        arguments = {f"key {n}": " ".join(chance.choices(values, k=chance.randrange(4))) for n in range(5)}
        text = "{{t" + "".join(f"\n | {key} = {value}" for key, value in arguments.items()) + "}}"
        assert parse_templates(text)[0].arguments == arguments


def test_any_text_gives_a_well_formed_tree():
    chance = random.Random(4)
    for _ in range(5000):
        for template in walk(parse_templates(tangled(chance))):
            assert template.source.startswith("{{") and template.source.endswith("}}")
            bounds = [template.start, *(at for child in template.children for at in (child.start, child.end))]
            assert bounds == sorted(bounds) and bounds[-1] < template.end
            assert not any("\x01" in text or "\x02" in text for pair in template.arguments.items() for text in pair)


def test_nesting_is_followed_to_any_depth():
    assert len(list(walk(parse_templates("{{a|" * 50_000 + "}}" * 50_000)))) == 50_000
