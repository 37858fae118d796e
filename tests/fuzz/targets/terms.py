import pyoxigraph

from dumpmill.rdf.terms import address, escape_name, literal
from fuzz.target import Target


def check_terms(data):
    text = data.decode(errors="replace")
    line = f"<http://example.org/{escape_name(text)}> {address(text) or '<a:b>'} {literal(text, 'en')} .\n"
    (triple,) = pyoxigraph.parse(line.encode(), pyoxigraph.RdfFormat.N_TRIPLES)
    assert triple.object.value == text


SEEDS = ['http://user@[::1]:80/a%20b?c="d"#e', "mailto:ü@例え.jp", "AC/DC \\ 100%\n\u2028"]
WORDS = [word.encode() for word in ("://", "%", "%4", "[", "]", "@", ":", "#", "\ufffe", "\U000e0001", "\U0001f600")]
TARGETS = {"terms": Target(check_terms, lambda: [seed.encode() for seed in SEEDS], WORDS, rounds=3000)}
