"""Wikidata's IRIs. A constant that ends in a slash is an IRI's opening, with its `<`."""

import re
from functools import lru_cache
from urllib.parse import quote_from_bytes

from dumpmill.rdf.vocabulary import OWL, RDF, Vocabulary
from dumpmill.wikidata.shredding.text import translation

ENTITY_IRI = "http://www.wikidata.org/entity/"
ENTITY = b"<" + ENTITY_IRI.encode()
STATEMENT = ENTITY + b"statement/"
REFERENCE = b"<http://www.wikidata.org/reference/"
VALUE = b"<http://www.wikidata.org/value/"
DATA = b"<https://www.wikidata.org/wiki/Special:EntityData/"
PROPERTY = b"<http://www.wikidata.org/prop/"
NO_VALUE = PROPERTY + b"novalue/"

WIKIBASE = Vocabulary("http://wikiba.se/ontology#")
SCHEMA = Vocabulary("http://schema.org/")
ONTOLEX = Vocabulary("http://www.w3.org/ns/lemon/ontolex#")

# How MediaWiki and PHP put a title, an identifier or a data page, and a file name into a URL.
AS_TITLE = translation(lambda byte: quote_from_bytes(byte.replace(b" ", b"_"), ";@$!*(),/:").encode())
AS_IDENTIFIER = translation(lambda byte: quote_from_bytes(byte, ";@$!*(),/: ").replace(" ", "+").encode())
AS_FILE = translation(lambda byte: quote_from_bytes(byte, "").encode())
AS_LOCAL_NAME = translation(lambda byte: re.sub(rb"[^\w-]", b"-", byte))

# Wikimedia's codes that mean something else in BCP 47, or nothing.
STANDARD_TAGS = {
    "als": "gsw",
    "bat-smg": "sgs",
    "be-x-old": "be-tarask",
    "bh": "bho",
    "cbk-zam": "cbk-x-zam",
    "crh": "crh-Latn",
    "de-formal": "de-x-formal",
    "eml": "egl",
    "es-formal": "es-x-formal",
    "fiu-vro": "vro",
    "hu-formal": "hu-x-formal",
    "map-bms": "jv-x-bms",
    "nds-nl": "nds-NL",
    "nl-informal": "nl-x-informal",
    "no": "nb",
    "nrm": "fr-x-nrm",
    "roa-rup": "rup",
    "roa-tara": "it-x-tara",
    "simple": "en-simple",
    "zh-classical": "lzh",
    "zh-min-nan": "nan",
    "zh-yue": "yue",
}
_WELL_FORMED = re.compile(
    r"([a-z]{2,3}(-[a-z]{3}){0,3}|[a-z]{4,8})(-[a-z]{4})?(-[a-z]{2}|-[0-9]{3})?(-[a-z0-9]{5,8}|-[0-9][a-z0-9]{3})*"
    r"(-x(-[a-z0-9]{1,8})+)?",
    re.IGNORECASE | re.ASCII,
)


@lru_cache(maxsize=4096)
def language_tag(code: bytes) -> bytes:
    """A term's code as it is, unless a strict parser would refuse it."""
    text = code.decode()
    first, _, rest = text.partition("-")
    # A subtag has at most eight characters, which the item in a lexeme's he-x-Q21283070 exceeds.
    parted, private = (re.sub(r"\w{8}(?=\w)", r"\g<0>-", tag) for tag in (text, f"{first}-x-{rest}"))
    choices = (text, STANDARD_TAGS.get(text, ""), parted if "-x-" in text else private, "und")
    return next(choice for choice in choices if _WELL_FORMED.fullmatch(choice)).encode()


def describe(subject: str, *pairs: tuple[str, str]) -> str:
    """Triples about one subject."""
    return "".join(f"{subject} {predicate} {value} .\n" for predicate, value in pairs)


def declare(subject: str, kind: str) -> str:
    return describe(subject, (RDF.type, OWL[kind]))
