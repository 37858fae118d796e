"""Reads a language's mapping file."""

import re
from collections.abc import Callable, Iterator, Mapping
from functools import cache, partial

from dumpmill import storage
from dumpmill.errors import DumpmillError
from dumpmill.wikipedia import sites
from dumpmill.wikipedia.ontology.export import read_export
from dumpmill.wikipedia.ontology.kinds import Condition, Mappings, Problem, TableMapping
from dumpmill.wikipedia.ontology.mapping_page import MappingPage
from dumpmill.wikipedia.ontology.model import Ontology
from dumpmill.wikipedia.site import Site
from dumpmill.wikipedia.titles import TEMPLATE, Titles

_REDIRECT = re.compile(r"\s*#REDIRECT\s*\[\[[^:\]]*:([^\]|]+)", re.IGNORECASE)

Cases = tuple[Condition, ...]


def read_mappings(location: str, ontology: Ontology, site: Site) -> Mappings:
    """All of it at once, so that each problem is named and the result can travel to workers."""
    mappings = open_mappings(location, ontology, site)
    templates = {name: cases for name, cases in mappings.templates.items() if cases}
    return Mappings(templates, mappings.tables, mappings.problems)


def open_mappings(location: str, ontology: Ontology, site: Site) -> Mappings:
    """A template's mapping is read, and its problems are added, only when it is asked for. A page needs a few."""
    templates, titles = _Templates(), Titles(site)
    tables: list[TableMapping] = []
    problems: list[Problem] = []
    for namespace, title, text in read_export(location, "the mappings"):
        _check_namespace(location, namespace, title, site)
        parsed = titles.parse(title, TEMPLATE)
        name = parsed.name if parsed else title
        if redirect := _REDIRECT.match(text):
            templates.aliases[name] = redirect[1].replace("_", " ").strip()
            continue
        page = MappingPage(ontology, titles, name, f"{location}: on the page {namespace}:{title}", problems)
        templates.pages.setdefault(name, []).append(read := cache(partial(page.read, text, tables)))
        if "TableMapping" in text:
            read()
    return Mappings(templates, tables, problems)


def _check_namespace(location: str, namespace: str, title: str, site: Site) -> None:
    """A wiki that is no Wikipedia has no namespace on the mappings wiki, and may borrow any language's pages."""
    if not namespace.startswith("Mapping"):
        raise DumpmillError(f"{location}: this is no mapping file, because it has the page {namespace}:{title}.")
    code = namespace.removeprefix("Mapping").strip(" _").lower().replace("_", "-").replace(" ", "-")
    own = sites.resolve(site.code)
    if code and own and sites.resolve(code) != own and (own, code) != ("simple", "en"):  # which shares its templates
        raise DumpmillError(
            f"{location}: the page {namespace}:{title} is a mapping for '{code}', but the file is used for "
            f"'{site.code}', whose pages begin with 'Mapping {site.code}:'."
        )


def has_file(location: str) -> bool:
    """Many languages have no file, but its folder has to be one of mappings."""
    folder, _, name = location.rpartition("/")
    present = storage.names_in(folder)
    if present == [folder.rpartition("/")[2]]:  # a file lists itself
        raise DumpmillError(f"{folder}: wikipedia.mappings should be the folder that holds this file.")
    if not any(other.startswith("Mapping_") for other in present):
        raise DumpmillError(f"{folder}: wikipedia.mappings should be a folder of files such as {name}, but has none.")
    return name in present


class _Templates(Mapping[str, Cases]):
    """A mapping that is broken as a whole has no cases."""

    def __init__(self) -> None:
        self.pages: dict[str, list[Callable[[], Cases]]] = {}
        self.aliases: dict[str, str] = {}

    def __getitem__(self, name: str) -> Cases:
        if name not in self.pages and name not in self.aliases:
            raise KeyError(name)
        found = [read() for page in (self.aliases.get(name, ""), name) for read in self.pages.get(page, ())]
        return next(filter(None, found), ())

    def __iter__(self) -> Iterator[str]:
        return iter(self.pages | self.aliases)

    def __len__(self) -> int:
        return len(self.pages | self.aliases)
