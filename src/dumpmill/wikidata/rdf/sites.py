"""Wikimedia's table of sites, from the rule that their ids follow."""

import re
from functools import lru_cache
from typing import NamedTuple

from dumpmill.wikidata.rdf.names import STANDARD_TAGS, WIKIBASE, describe, language_tag

_FAMILY = re.compile(r"([a-z][a-z_]*?)(wiki|wikibooks|wikinews|wikiquote|wikisource|wikiversity|wikivoyage|wiktionary)")
_OTHER_HOSTS = {
    "abstract": "abstract.wikipedia.org",
    "commons": "commons.wikimedia.org",
    "foundation": "foundation.wikimedia.org",
    "incubator": "incubator.wikimedia.org",
    "mediawiki": "www.mediawiki.org",
    "meta": "meta.wikimedia.org",
    "outreach": "outreach.wikimedia.org",
    "sources": "wikisource.org",
    "species": "species.wikimedia.org",
    "wikidata": "www.wikidata.org",
    "wikifunctions": "www.wikifunctions.org",
    "wikimania": "wikimania.wikimedia.org",
}


class Site(NamedTuple):
    root: bytes
    language: bytes
    group: bytes


@lru_cache(maxsize=4096)
def site_of(id: bytes) -> Site | None:
    found = _FAMILY.fullmatch(id.decode())
    if not found:
        return None
    name, family = found.groups()
    if family == "wiki" and name in _OTHER_HOSTS:
        return Site(f"https://{_OTHER_HOSTS[name]}/".encode(), b"en", name.encode())
    code = "be-tarask" if name == "be_x_old" else name.replace("_", "-")
    group = "wikipedia" if family == "wiki" else family
    tag = language_tag(STANDARD_TAGS.get(code, code).encode())
    return Site(f"https://{code}.{group}.org/".encode(), tag, group.encode())


def describe_site(id: str) -> str:
    site = site_of(id.encode())
    return describe(f"<{site.root.decode()}>", (WIKIBASE.wikiGroup, f'"{site.group.decode()}"')) if site else ""
