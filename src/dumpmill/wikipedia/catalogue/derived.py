"""Datasets that post-processing makes from other datasets."""

from dumpmill.wikipedia.catalogue.model import POSTPROCESS, Dataset

_WITH_REDIRECTED = (
    "page-links",
    "infobox-properties",
    "mappingbased-objects-uncleaned",
    "disambiguations",
    "persondata",
    "topical-concepts",
)
_TYPE_CHECK = ("mappingbased-objects-uncleaned", "redirects", "instance-types")


def _derived(name: str, function: str, sources: tuple[str, ...], *classes: str) -> Dataset:
    return Dataset(name, POSTPROCESS, function, (), classes, sources=sources)


DERIVED = (
    _derived("redirects-transitive", "redirects:transitive", ("redirects",)),
    *(_derived(f"{name}-redirected", "redirects:redirected", (name, "redirects")) for name in _WITH_REDIRECTED),
    _derived("mappingbased-objects", "types:consistent", _TYPE_CHECK, "MappingExtractor"),
    _derived("mappingbased-objects-disjoint-domain", "types:disjoint_domain", _TYPE_CHECK),
    _derived("mappingbased-objects-disjoint-range", "types:disjoint_range", _TYPE_CHECK),
    _derived("infobox-property-definitions", "definitions:definitions", ("infobox-properties",), "InfoboxExtractor"),
    _derived("wikidata-links", "wikidata:wikidata_links", ("page-ids",)),
)
