import pytest
from pyoxigraph import Store

from dumpmill.errors import DumpmillError
from dumpmill.query.sparql import Sparql
from dumpmill.query.text import QueryText
from dumpmill.rdf.prefixes import BUILT_IN, Shortener


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("SELECT * {\n ?s ?p }", ", line 2, column 8: } does not fit here."),
        ('# é\r\nASK { ?s ?p "é 😀" ?x . ?a ?b ?c }', ", line 2, column 19: ?x does not fit here."),
        ("SELEC * { ?s ?p ?o }", ", line 1, column 1: SELEC does not fit here."),
        ("ASK { a:b ?p ?o }", ", line 1, column 7: the prefix a: is neither built in nor declared."),
        ("ASK { ?s ?p ?o\n", ", line 1, column 15: the query ends too early, perhaps without a } or )."),
        ("ASK { ?s ?p <b> }", ", line 1, column 13: <b> holds no valid absolute IRI."),
        ("ASK { dbr:A_(b) ?p ?o }", "write a name with punctuation as <a whole IRI>."),
        ("SELECT ?s (COUNT(*) AS ?n) { ?s ?p ?o }", "names a variable that is not grouped."),
        ("ASK { FILTER(<a:f>(1)) }", ": The custom function <a:f> is not supported."),
        ("INSERT DATA { <a:a> <a:b> 1 }", ", line 1, column 1: INSERT begins an update, and the results can only"),
        ("ASK { SERVICE wikibase:label {} }", "never use the network; for labels, write ?item rdfs:label"),
    ],
)
def test_a_mistake_has_its_place(text, message):
    with pytest.raises(DumpmillError) as error:
        Sparql(QueryText(text, "q.rq"))
    assert str(error.value).startswith("q.rq") and message in str(error.value)


def test_service_may_be_a_name_or_text():
    text = r"""PREFIX service: <a:service> # SERVICE <a:b> {}
        SELECT ?service ?Service { BIND("SERVICE <a:b> {} \u0041" AS ?service) BIND(service:s AS ?Service) }"""
    [row] = Sparql(QueryText(text)).run(Store())
    assert [term.value for term in row] == ["SERVICE <a:b> {} A", "a:services"]


@pytest.mark.parametrize(
    ("text", "names"),
    [("# SELECT *\nPREFIX a: <a:#> select distinct*{ ?s $p ?o FILTER(?x) }", "spo"), ("SELECT * { [] a [] }", "")],
)
def test_all_columns_come_in_the_order_of_the_text(text, names):
    assert [variable.value for variable in Sparql(QueryText(text)).run(Store()).variables] == list(names)


def test_a_shortened_name_reads_back_whatever_its_letters():
    iris = [f"{BUILT_IN['dbr']}{letter}{letter}" for letter in map(chr, range(0xA0, 0xD800))]
    names = list(map(Shortener(BUILT_IN), iris))
    assert {"dbr:éé", "dbr:ाा", f"<{BUILT_IN['dbr']}²²>"} <= set(names)
    found = Store().query(f"SELECT ?x {{ VALUES ?x {{ {' '.join(names)} }} }}", prefixes=BUILT_IN)
    assert [row[0].value for row in found] == iris


def test_a_declared_prefix_wins():
    checked = Sparql(QueryText("PREFIX dbr: <a:> SELECT (dbr:b AS ?x) {}"))
    assert next(checked.run(Store()))[0].value == "a:b" and checked.prefixes["dbr"] == "a:"


def test_the_prefixes_are_those_of_wikidatas_own_turtle(corpus):
    lines = next((corpus / "wikidata/pairs").glob("*.ttl")).read_text("utf-8").splitlines()
    theirs = {words[1][:-1]: words[2][1:-1] for words in map(str.split, lines) if words[:1] == ["@prefix"]}
    shared = (theirs.keys() & BUILT_IN.keys()) - {"geo"}
    assert len(shared) > 20 and {name: BUILT_IN[name] for name in shared} == {name: theirs[name] for name in shared}


@pytest.mark.parametrize(
    ("text", "is_sparql"),
    [
        ("select * { dbr:A dbo:b dbr:C }", True),
        ("# it's\nSELECT $x WHERE { $x a <http://a/#b> }", True),
        ("DESCRIBE dbr:Berlin", True),
        ("describe <a:b>", True),
        ("DESCRIBE records", False),
        ("-- which ?url {\nSELECT {'a': 1} FROM records WHERE url LIKE '%?id=%'", False),
        ('SELECT count(*) AS "?n" FROM terms /* ASK ?x */', False),
    ],
)
def test_the_language_shows_in_the_text(text, is_sparql):
    assert QueryText(text).is_sparql == is_sparql
