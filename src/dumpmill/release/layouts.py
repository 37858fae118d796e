"""Where a release puts each dataset."""

import re
from datetime import date

from dumpmill.release.sources import Language

# The artifact and content variant of each dataset that the Databus does not call by the framework's name.
_RENAMED = {
    "article-categories": "categories_articles",
    "category-labels": "categories_labels",
    "skos-categories": "categories_skos",
    "article-templates-nested": "article-templates_nested",
    "citation-data": "citations_data",
    "citation-links": "citations_links",
    "commons-page-links": "commons-sameas-links",
    "instance-types": "instance-types_specific",
    "instance-types-transitive": "instance-types_transitive",
    "mappingbased-objects-disjoint-domain": "mappingbased-objects_disjointDomain",
    "mappingbased-objects-disjoint-range": "mappingbased-objects_disjointRange",
    "page-ids": "page_ids",
    "page-length": "page_length",
    "page-links": "wikilinks",
    "redirects-transitive": "redirects_transitive",
    "revision-ids": "revisions_ids",
    "revision-uris": "revisions_uris",
}
_GROUPS = {
    "geo-coordinates-mappingbased": "mappings",
    "instance-types": "mappings",
    "mappingbased-literals": "mappings",
    "mappingbased-objects": "mappings",
    "mappingbased-objects-uncleaned": "mappings",
    "specific-mappingbased-properties": "mappings",
    "long-abstracts": "text",
    "short-abstracts": "text",
}
_LANGUAGES = {"bat-smg": "lang=batsmg", "zh-min-nan": "lang=nan", "zh-yue": "lang=yue", "commons": "commons"}


def databus_path(dataset: str, code: str, version: date) -> str:
    """Without the format's suffix. An underscore separates content variants, so no name may hold one."""
    base = dataset.removesuffix("-redirected")
    artifact, *variants = _RENAMED.get(base, base.replace("_", "-")).split("_")
    language = _LANGUAGES.get(code, f"lang={code.replace('_', '-')}")
    name = "_".join([artifact, language, *variants, *["redirected"] * (base != dataset)])
    return f"{_GROUPS.get(artifact, 'generic')}/{artifact}/{version:%Y.%m.%d}/{name}"


def framework_path(dataset: str, language: Language) -> str:
    wiki = language.source["database"]
    if not re.fullmatch(r"\w[\w-]{0,99}", wiki):  # it is the dump's word, and old dumps have none
        wiki = f"{language.code.replace('-', '_')}wiki"
    return f"{wiki}/{language.date:%Y%m%d}/{wiki}-{language.date:%Y%m%d}-{dataset}"
