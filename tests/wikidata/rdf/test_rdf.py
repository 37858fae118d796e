import json
import re
from collections import Counter
from datetime import date

import pyoxigraph
import pytest

from dumpmill.wikidata.rdf.values import GREGORIAN, JULIAN, standard_time
from wikidata_samples import WD, entity, mill, quantity, random_entities, snak, statement, terms

PROP = "http://www.wikidata.org/prop/"
PAIRS = ["L1883", "L42", "Q1", "Q17948861", "Q182397", "Q42", "Q51605722"]


def triples(content, syntax=pyoxigraph.RdfFormat.N_TRIPLES):
    """Parsed strictly."""
    return {(str(each.subject), str(each.predicate), str(each.object)) for each in pyoxigraph.parse(content, syntax)}


def unlabelled(graph):
    return Counter(tuple("_" if term.startswith("_:") else term for term in triple) for triple in graph)


def about(id, graph):
    """Without the stubs of other entities, which include redirects, and the declarations of properties."""
    other = re.compile(rf"<{WD}(?!statement/|{id}[>-])|<{PROP}|_:")
    return {triple for triple in graph if not other.match(triple[0])}


def knowledge_for(graph):
    """Properties and units that hold what Wikidata normalised its values with."""
    plain = {}
    for subject, predicate, value in graph:
        plain.setdefault((subject, predicate), []).append(value)
    formatters = {}
    for subject, predicate, iri in graph:
        if "/value-normalized/" in predicate and "/value/" not in iri:
            for value in plain[subject, predicate.replace("value-normalized/", "")]:
                if value[1:-1] in iri:
                    formatters[predicate.rpartition("/")[2][:-1]] = "$1".join(iri[1:-1].rsplit(value[1:-1], 1))
    units = [("Q828224", "+1000", "Q11573"), ("Q11570", "+1", "Q11570"), ("Q844211", "+1", "Q844211")]
    return [entity(id, statement("P1921", formatter)) for id, formatter in formatters.items()] + [
        entity(id, statement("P2370", quantity(factor, unit))) for id, factor, unit in units
    ]


@pytest.mark.parametrize("id", PAIRS)
def test_full_rdf_is_what_wikidata_publishes(corpus, tmp_path, id):
    path = corpus / "wikidata/pairs" / id
    theirs = about(id, triples(path.with_suffix(".ttl").read_bytes(), pyoxigraph.RdfFormat.TURTLE))
    alone = triples(mill(tmp_path / "alone", path.with_suffix(".json"), rdf="full").read("rdf/full.nt.gz"))
    assert not alone - theirs

    dump = [*json.loads(path.with_suffix(".json").read_bytes())["entities"].values(), *knowledge_for(theirs)]
    subset = {"where": f"id:{id}", "rdf": "full truthy"}
    results = mill(tmp_path / "dump", dump, 0.01, subsets={"s": subset})
    assert triples(results.read("subsets/s/rdf/full.nt.gz")) == theirs
    direct = [
        {each for each in graph if "/prop/direct" in each[1]}
        for graph in (theirs, triples(results.read("subsets/s/rdf/truthy.nt.gz")))
    ]
    assert direct[0] == direct[1]


def test_properties_are_declared_as_wikidata_does(corpus, tmp_path):
    theirs = triples((corpus / "wikidata/pairs/Q42.ttl").read_bytes(), pyoxigraph.RdfFormat.TURTLE)
    datatypes = re.findall(
        r'"property": "(P\d+)",(?:(?!"property").)*?"datatype": "(.*?)"',
        json.dumps(json.loads((corpus / "wikidata/pairs/Q42.json").read_bytes())),
    )
    dump = [entity(id, datatype=datatype) for id, datatype in dict(datatypes).items()]
    ours = triples(mill(tmp_path, dump, rdf="truthy").read("rdf/truthy.nt.gz"))
    declarations = [
        unlabelled(each for each in graph if re.match(rf"<{WD}P|<{PROP}|_:", each[0]) and each[2][0] != '"')
        for graph in (ours, theirs)
    ]
    assert declarations[0] == declarations[1] and len(dump) > 300


def test_any_text_gives_valid_rdf_that_does_not_depend_on_the_shards(tmp_path):
    odd = [
        statement("P856", text, datatype=kind)
        for text in ("a b>", "http://x/ <%")
        for kind in ("url", "commonsMedia", "geo-shape", "external-id")
    ]
    dump = [*random_entities(2, 150), entity("Q999", *odd), entity("P856", statement("P1921", "http://x/$1> ."))]
    whole, cut = (mill(tmp_path / str(size), dump, size, rdf="truthy full") for size in (64, 0.02))
    counts = {measure: count for _, measure, count in cut.rows("statistics.tsv")}
    for flavour in ("truthy", "full"):
        content = whole.read(f"rdf/{flavour}.nt.gz")
        assert content == cut.read(f"rdf/{flavour}.nt.gz")
        assert len(triples(content)) > 2000
        assert len(content.decode().splitlines()) == int(counts[f"{flavour} triples"])


@pytest.mark.parametrize(
    ("datatype", "value", "formatter", "expected"),
    [
        ("geo-shape", "Data:New York.map", "", {"<http://commons.wikimedia.org/data/main/Data:New+York.map>"}),
        ("external-id", " a b\n", "http://x/$1", {'"a b"', "<http://x/a+b>"}),
        ("external-id", "ab", "https://$1.example.org/", {'"ab"', "<https://ab.example.org/>"}),
        ("external-id", "//a:b", "doi:$1", {'"//a:b"', "<doi://a%3Ab>"}),
    ],
)
def test_strings_become_the_terms_that_wikibase_makes(tmp_path, datatype, value, formatter, expected):
    dump = [entity("Q1", statement("P2", value, datatype=datatype)), entity("P2", statement("P1921", formatter))]
    graph = triples(mill(tmp_path, dump, rdf="truthy").read("rdf/truthy.nt.gz"))
    assert {value for _, predicate, value in graph if predicate.endswith("/P2>")} == expected


def test_amounts_are_normalised_to_the_unit_at_the_end_of_their_conversions(tmp_path):
    gallon, litre, cubic_metre, percent, celsius, kelvin = "Q178413", "Q11582", "Q25517", "Q11229", "Q25267", "Q11579"
    conversions = {
        gallon: ("+3.785", litre),
        litre: ("+0.001", cubic_metre),
        cubic_metre: ("+1", cubic_metre),
        percent: ("+0.01", None),
        celsius: ("+1", kelvin),
        "Q10": ("+2", "Q11"),
        "Q11": ("+0.5", "Q10"),
        "Q12": ("+0", cubic_metre),
        "Q13": ("-1", cubic_metre),
        "Q14": ("+5", "Q15"),
        "Q15": ("+1", litre),
        "Q16": ("+1", "Q17"),
        "Q17": ("+1", "Q16"),
        "Q18": ("+2", "Q19"),
        "Q19": ("+1", "Q18"),
    }
    dump = [entity(id, statement("P2370", quantity(*conversion))) for id, conversion in conversions.items()]
    dump.append(entity("Q1", *(statement("P1", quantity("+2", unit)) for unit in conversions)))
    store = pyoxigraph.Store()
    store.load(mill(tmp_path, dump, rdf="full").read("rdf/full.nt.gz"), pyoxigraph.RdfFormat.N_TRIPLES)
    query = f"""PREFIX : <http://wikiba.se/ontology#> SELECT ?given ?amount ?unit {{
        [<{PROP}statement/value/P1>/:quantityUnit ?given;
         <{PROP}statement/value-normalized/P1> [:quantityAmount ?amount; :quantityUnit ?unit]] }}"""
    assert {tuple(term.value.removeprefix(WD) for term in row) for row in store.query(query)} == {
        (gallon, "0.00757", cubic_metre),
        (litre, "0.002", cubic_metre),
        (cubic_metre, "2", cubic_metre),
        (percent, "0.02", "Q199"),
        ("Q14", "0.01", cubic_metre),
        ("Q15", "0.002", cubic_metre),
        ("Q16", "2", "Q16"),
        ("Q17", "2", "Q17"),
    }


def test_text_keeps_its_language(tmp_path):
    codes = ["he-x-Q21283070", "sr-ec-x-Q123456789", "en-x-Q7977953", "zh-classical", "mul"]
    fallen_back = {"de": {"value": "x", "language": "en", "for-language": "de"}, "fr": {"value": "x"}}
    dump = [
        entity("L1", lemmas=terms(dict.fromkeys(codes, "x"))),
        entity("Q1", sites=["emlwiki", "abstractwiki"], descriptions=fallen_back),
    ]
    graph = triples(mill(tmp_path, dump, rdf="full").read("rdf/full.nt.gz"))

    def objects(name):
        return {value.removeprefix('"x"@') for _, predicate, value in graph if predicate.endswith(f"{name}>")}

    assert objects("lemma") == {"he-x-q2128307-0", "sr-ec-x-q1234567-89", "en-x-q7977953", "lzh", "mul"}
    assert objects("description") == {"en", "fr"}
    assert objects("inLanguage") == {'"egl"', '"en"'}


def test_wikidatas_queries_run(tmp_path):
    cited = statement(
        "P2048", quantity("+180", "Q174728", upperBound="+181", lowerBound="+179"), references=[[snak("P248", "Q7")]]
    )
    dump = [
        entity("Q1", statement("P31", "Q5"), statement("P31", "Q6", "preferred"), cited),
        entity("Q174728", statement("P2370", quantity("+0.01", "Q11573"))),
    ]
    store = pyoxigraph.Store()
    store.load(mill(tmp_path, dump, rdf="full").read("rdf/full.nt.gz"), pyoxigraph.RdfFormat.N_TRIPLES)
    paths = {"wdt": "direct/", "p": "", "psn": "statement/value-normalized/", "pr": "reference/"}
    prefixes = {name: PROP + path for name, path in paths.items()}
    prefixes |= {"wikibase": "http://wikiba.se/ontology#", "prov": "http://www.w3.org/ns/prov#"}
    query = """SELECT ?class ?metres ?source {
        ?item wdt:P31 ?class;
        p:P2048 [psn:P2048/wikibase:quantityAmount ?metres; prov:wasDerivedFrom/pr:P248 ?source] }"""
    assert [[term.value for term in row] for row in store.query(query, prefixes=prefixes)] == [
        [f"{WD}Q6", "1.8", f"{WD}Q7"]
    ]


@pytest.mark.parametrize(
    ("time", "precision", "calendar", "expected"),
    [
        ("+1582-10-05", 11, JULIAN, "1582-10-15"),
        ("+1700-02-29", 11, JULIAN, "1700-03-11"),
        ("-0044-03-15", 11, JULIAN, "-0043-03-13"),
        ("-5000-03-15", 11, JULIAN, "-4999-03-15"),
        ("+1500-00-00", 9, JULIAN, "1500-01-01"),
        ("-0001-00-00", 9, GREGORIAN, "0000-01-01"),
        ("-0500-00-00", 7, GREGORIAN, "-0500-01-01"),
        ("+00000002001-02-31", 11, GREGORIAN, "2001-02-28"),
        ("-0005-02-30", 11, GREGORIAN, "-0004-02-29"),
        ("+10000000100-02-29", 11, GREGORIAN, "10000000100-02-28"),
        ("+0000-00-00", 9, GREGORIAN, None),
    ],
)
def test_times_are_gregorian_with_a_year_zero(time, precision, calendar, expected):
    assert standard_time(f"{time}T00:00:00Z", precision, calendar) == (expected and f"{expected}T00:00:00Z")


def test_the_julian_calendar_is_thirteen_days_behind_in_our_time():
    for day in range(date(1950, 1, 1).toordinal(), date(1955, 1, 1).toordinal()):
        assert standard_time(f"+{date.fromordinal(day)}T00:00:00Z", 11, JULIAN)[:10] == str(date.fromordinal(day + 13))
