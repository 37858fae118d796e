"""The triples of single pages."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from os import fspath
from typing import NamedTuple

from dumpmill import storage
from dumpmill.api import Location, check_type, one_file
from dumpmill.api.pages import read_pages
from dumpmill.compression import spans
from dumpmill.errors import DumpmillError
from dumpmill.wikipedia import sites
from dumpmill.wikipedia.article import Article
from dumpmill.wikipedia.catalogue import select, with_sources
from dumpmill.wikipedia.catalogue.model import Dataset
from dumpmill.wikipedia.dump.opening import open_dump
from dumpmill.wikipedia.dump.page import Page
from dumpmill.wikipedia.extract import output_of
from dumpmill.wikipedia.lookup.derived import Derived, Fate, Triple, Triples
from dumpmill.wikipedia.ontology.explanation import MappedTemplate, UnmappedTemplate, explain_mappings, template_at
from dumpmill.wikipedia.ontology.kinds import Mappings
from dumpmill.wikipedia.ontology.mapping_files import has_file, open_mappings
from dumpmill.wikipedia.ontology.model import Ontology
from dumpmill.wikipedia.ontology.reading import read_ontology
from dumpmill.wikipedia.redirects import final_templates
from dumpmill.wikipedia.site import Site, describe_site, wikipedia_site
from dumpmill.wikipedia.titles import TEMPLATE, Titles
from dumpmill.wikipedia.wiki import Wiki
from dumpmill.wikipedia.wikitext.nesting import ALWAYS_WITHIN, TOO_NESTED, is_too_nested

_NOT_IN_A_DUMP = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Origin(NamedTuple):
    """Where a page first says something. Both are None for what holds of the page as a whole."""

    line: int | None
    template: str | None


class Explanation(NamedTuple):
    triples: dict[str, dict[Triple, Origin]]
    mapped: list[MappedTemplate]
    unmapped: list[UnmappedTemplate]
    """Both are empty unless a dataset needs the mappings."""
    fates: dict[Triple, Fate]
    """The mapped links that post-processing changes. Only a stored wiki knows them."""


class Extractor:
    """Makes what a run makes of a page. `load_extractor` and `StoredWiki.extractor` give one."""

    def __init__(self, wiki: Wiki, datasets: Sequence[Dataset], derived: Derived | None = None) -> None:
        self.wiki = wiki
        self.left_out = [each.name for each in datasets if each.sources and not (derived and derived.knows(each))]
        """The datasets that were asked for, and that only the whole wiki can tell."""
        self._datasets = [each for each in datasets if each.name not in self.left_out]
        self._derived = derived
        own = dict.fromkeys(with_sources(each)[bool(each.sources)] for each in self._datasets)
        self._outputs = list(map(output_of, own))

    def page(self, title: str, text: str) -> Page:
        """A page as MediaWiki would save it. Its id and its revision are 0."""
        for each in (title, text):
            check_type(each, str, "A page's title and text are str")
        text = _NOT_IN_A_DUMP.sub("\ufffd", text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n"))
        text = unicodedata.normalize("NFC", text).rstrip(" \t\n")
        titles, site = self.wiki.titles, self.wiki.site
        if not (parsed := titles.parse(_NOT_IN_A_DUMP.sub("\ufffd", title))) or parsed.language:
            raise DumpmillError(f"No page of this wiki can be called {title!r}.")
        return Page(0, parsed.namespace, titles.full_name(parsed), site.redirect_target(text), 0, "", text)

    def extract(self, page: Page) -> dict[str, list[Triple]]:
        """The triples of each dataset that has any, as terms in N-Triples syntax and in a run's order."""
        return {name: list(triples) for name, triples in self._extract(self._article(page)).items()}

    def explain(self, page: Page) -> Explanation:
        """The same triples with their origins, and what each mapping made of each value."""
        article = self._article(page)

        def origin(offset: int | None) -> Origin:
            if offset is None:
                return Origin(None, None)
            template = template_at(article, offset)
            name = self.wiki.template_name(template.head) if template else None
            return Origin(article.line_of(offset), name.written if name else None)

        triples = {
            name: {triple: origin(offset) for triple, offset in found.items()}
            for name, found in self._extract(article).items()
        }
        if self.wiki.mappings is None or page.namespace:
            return Explanation(triples, [], [], {})
        return Explanation(triples, *explain_mappings(article), self._derived.fates(article) if self._derived else {})

    def _article(self, page: Page) -> Article:
        check_type(page, Page, "An extractor takes a Page, such as its page(title, text) makes")
        if len(page.text) > ALWAYS_WITHIN and is_too_nested(page.text.encode(), page.namespace == TEMPLATE):
            raise DumpmillError(f"Cannot read the page {page.title!r}: {TOO_NESTED}.")
        return Article(page, self.wiki)

    def _extract(self, article: Article) -> dict[str, Triples]:
        made: dict[str, Triples] = {}
        for output in self._outputs:
            found = made[output.name] = {}
            if article.page.namespace in output.namespaces:
                for subject, predicate, term, offset in output.function(article):
                    found.setdefault((subject, predicate, term), offset)
        if self._derived:
            made |= self._derived.make([each for each in self._datasets if each.sources], article, made)
        return {each.name: made[each.name] for each in self._datasets if made[each.name]}


def load_extractor(
    language: str,
    datasets: str | Iterable[str] = "core",
    *,
    dump: Location | None = None,
    ontology: Location | None = None,
    mappings: Location | None = None,
) -> Extractor:
    """An extractor that needs no run. `datasets` takes the same names as the configuration.

    A `dump` is read once, for its namespaces and the redirects between its templates. Without one, a template is known
    only by the name that is written. `mappings` is a folder of mapping files, or the language's own.
    """
    chosen, redirects = datasets_named(datasets), None
    if dump:
        site = describe_site(language, open_dump(spans.identify(one_file(dump))).header, None)
        if any(each.extractor.knows_templates for each in chosen):
            redirects = template_redirects_in(read_pages(dump, [TEMPLATE], language=language), site)
    elif sites.resolve(language):
        site = wikipedia_site(language)
    else:
        raise DumpmillError(
            f"{language} is no Wikipedia's code, such as en or zh-min-nan; another wiki needs its dump."
        )
    if not any(each.mapped for each in chosen):
        return Extractor(Wiki(site, redirects), chosen)
    if not (ontology and mappings):
        raise DumpmillError("The mapped datasets need DBpedia's files, as the arguments ontology and mappings.")
    return Extractor(mapped_wiki(site, redirects, read_ontology(fspath(ontology)), fspath(mappings)), chosen)


def datasets_named(names: str | Iterable[str]) -> tuple[Dataset, ...]:
    try:
        return select((names,) if isinstance(names, str) else tuple(names))
    except DumpmillError as error:
        raise DumpmillError(str(error).removeprefix("In the configuration, ")) from None


def template_redirects_in(pages: Iterable[Page], site: Site) -> dict[str, str]:
    versions = sorted((page.timestamp, page.revision, page.title, page.redirect or "") for page in pages)
    return final_templates(Titles(site), {title: redirect for *_, title, redirect in versions}.items())


def mapped_wiki(site: Site, redirects: dict[str, str] | None, ontology: Ontology, mappings: str) -> Wiki:
    if mappings.lower().endswith(".xml"):
        return Wiki(site, redirects, open_mappings(mappings, ontology, site))
    file = f"{storage.absolute(mappings).rstrip('/')}/Mapping_{site.code}.xml"
    return Wiki(site, redirects, open_mappings(file, ontology, site) if has_file(file) else Mappings())
