"""One page's share of the derived datasets. Where post-processing joins whole tables, this asks the index."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, cached_property
from typing import NamedTuple
from urllib.parse import unquote

from dumpmill.wikipedia.article import Article
from dumpmill.wikipedia.catalogue.model import Dataset
from dumpmill.wikipedia.dump.page import Page
from dumpmill.wikipedia.extractors.mappings import instance_types, objects
from dumpmill.wikipedia.extractors.page import redirects
from dumpmill.wikipedia.lookup.index import Entry, Index
from dumpmill.wikipedia.ontology.consistency import Fault, TypeCheck
from dumpmill.wikipedia.ontology.model import Ontology
from dumpmill.wikipedia.redirects import follow

Triple = tuple[str, str, str]
Triples = dict[Triple, int | None]
"""Each with the offset of the place that first says it."""

_REDIRECTED, _TRANSITIVE = "redirects:redirected", "redirects:transitive"
_FAULTS = {"types:consistent": None, "types:disjoint_domain": "domain", "types:disjoint_range": "range"}


class Fate(NamedTuple):
    """What becomes of a mapped link on its way into `mappingbased-objects`."""

    target: str
    faults: list[Fault]


class Derived:
    def __init__(self, index: Index, ontology: Ontology | None) -> None:
        self._index, self._ontology = index, ontology

    def knows(self, dataset: Dataset) -> bool:
        return dataset.function in (_REDIRECTED, _TRANSITIVE, *_FAULTS)

    def make(self, datasets: Sequence[Dataset], article: Article, made: Mapping[str, Triples]) -> dict[str, Triples]:
        """`made` holds the page's share of each dataset's first source."""
        terms = {term for dataset in datasets for *_, term in made[dataset.sources[0]]}
        others = _Surroundings(self._index, article, terms)
        return {dataset.name: self._rewrite(dataset, made[dataset.sources[0]], others) for dataset in datasets}

    def fates(self, article: Article) -> dict[Triple, Fate]:
        """Of the links that do not arrive as they are."""
        assert self._ontology
        links = [triple[:3] for triple in objects(article)]
        others = _Surroundings(self._index, article, {term for *_, term in links})
        check, fates = TypeCheck(self._ontology, others.classes_of), {}
        for subject, predicate, term in links:
            target = others.ends.get(term, term)
            if (faults := check.faults(subject, predicate, target)) or target != term:
                fates[subject, predicate, term] = Fate(target, faults)
        return fates

    def _rewrite(self, dataset: Dataset, source: Triples, others: "_Surroundings") -> Triples:
        ends, found = others.ends, Triples()
        if dataset.function == _TRANSITIVE:
            return {(start, link, ends[start]): offset for (start, link, _), offset in source.items() if start in ends}
        for (subject, predicate, term), offset in source.items():
            found.setdefault((subject, predicate, ends.get(term, term)), offset)
        if dataset.function == _REDIRECTED:
            return found
        assert self._ontology
        check, fault = TypeCheck(self._ontology, others.classes_of), _FAULTS[dataset.function]
        faults = {triple: check.faults(*triple) for triple in found}
        return {triple: found[triple] for triple, its in faults.items() if (fault in its if fault else not its)}


class _Surroundings:
    """The pages that one page mentions. That page counts as it is given, so that an edit can be tried."""

    def __init__(self, index: Index, article: Article, terms: set[str]) -> None:
        self._index, self._article, self._terms = index, article, terms
        self.classes_of = cache(self._classes_of)

    @cached_property
    def ends(self) -> dict[str, str]:
        """The final target of each redirect that is mentioned."""
        hops = {subject: target for subject, _, target, _ in redirects(self._article)}
        asked, waiting = set[str](), self._terms | set(hops.values())
        while waiting := waiting - asked:
            asked |= waiting
            for entry in self._entries(waiting):
                page = Page(0, entry.namespace, entry.title, entry.redirect, 0, "", "")
                for subject, _, target, _ in redirects(Article(page, self._article.wiki)):
                    hops[subject] = min(target, hops.get(subject, target))
            waiting = set(hops.values())
        return follow(hops)

    def _classes_of(self, resource: str) -> set[str]:
        pages = (self._index.page(entry) for entry in self._entries([resource]) if not entry.namespace)
        articles = [self._article, *(Article(page, self._article.wiki) for page in pages)]
        return {kind for article in articles for subject, _, kind, _ in instance_types(article) if subject == resource}

    def _entries(self, terms: Iterable[str]) -> list[Entry]:
        start = f"<{self._article.wiki.site.resource_base}"
        titles = {unquote(term[len(start) : -1]).replace("_", " ") for term in terms if term.startswith(start)}
        return self._index.entries(titles - {self._article.page.title})
