"""The catalogue of datasets. It names their functions without importing them, so that planning a run stays quick."""

from dataclasses import dataclass
from functools import cache

from dumpmill.config import did_you_mean
from dumpmill.errors import DumpmillError

ARTICLES, CATEGORIES, CONTENT = (0,), (14,), (0, 10, 14)


@dataclass(frozen=True)
class Extractor:
    """One pass over the page store, and one job."""

    name: str
    reads_text: bool = True
    knows_templates: bool = False
    """Whether it needs the template redirects and the language's words."""


PAGE = Extractor("page", reads_text=False)
LINKS = Extractor("links")
TEMPLATES = Extractor("templates", knows_templates=True)
EXTRACTORS = (PAGE, LINKS, TEMPLATES)


@dataclass(frozen=True)
class Dataset:
    name: str
    extractor: Extractor
    function: str
    """`module:function` under `dumpmill.wikipedia.extractors`."""
    namespaces: tuple[int, ...]
    names_other_wikis: bool = False

    @property
    def module(self) -> str:
        return f"dumpmill.wikipedia.extractors.{self.function.partition(':')[0]}"


CORE = (
    Dataset("labels", PAGE, "page:labels", ARTICLES),
    Dataset("category-labels", PAGE, "page:labels", CATEGORIES),
    Dataset("page-ids", PAGE, "page:page_ids", CONTENT),
    Dataset("revision-ids", PAGE, "page:revision_ids", CONTENT),
    Dataset("revision-uris", PAGE, "page:revision_uris", CONTENT),
    Dataset("wikipedia-links", PAGE, "page:wikipedia_links", ARTICLES),
    Dataset("redirects", PAGE, "page:redirects", CONTENT),
    Dataset("page-links", LINKS, "links:page_links", ARTICLES),
    Dataset("article-categories", LINKS, "links:article_categories", ARTICLES),
    Dataset("skos-categories", LINKS, "links:skos_categories", CATEGORIES),
    Dataset("interlanguage-links", LINKS, "links:interlanguage_links", CONTENT, names_other_wikis=True),
    Dataset("external-links", LINKS, "links:external_links", ARTICLES),
    Dataset("article-templates", TEMPLATES, "templates:article_templates", CONTENT),
    Dataset("article-templates-nested", TEMPLATES, "templates:nested_templates", CONTENT),
    Dataset("geo-coordinates", TEMPLATES, "coordinates:geo_coordinates", ARTICLES),
)
DATASETS = {dataset.name: dataset for dataset in CORE}
SETS = {"core": CORE, "all": tuple(DATASETS.values())}


@cache
def select(names: tuple[str, ...]) -> tuple[Dataset, ...]:
    """The datasets that some names stand for, in the catalogue's order."""
    choices = {name: (dataset,) for name, dataset in DATASETS.items()} | SETS
    chosen: set[Dataset] = set()
    for name in names:
        if name not in choices:
            raise DumpmillError(f"In the configuration, {name} is no dataset; {did_you_mean(name, choices)}")
        chosen.update(choices[name])
    return tuple(dataset for dataset in DATASETS.values() if dataset in chosen)
