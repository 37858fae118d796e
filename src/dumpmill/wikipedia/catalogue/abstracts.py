"""The lead sections."""

from dumpmill.wikipedia.catalogue.model import ARTICLES, LEADS, Dataset

_CLASSES = ("AbstractExtractor", "PlainAbstractExtractor", "HtmlAbstractExtractor", "AbstractExtractorWikipedia")

ABSTRACTS = (
    Dataset("long-abstracts", LEADS, "abstracts:long_abstracts", ARTICLES, _CLASSES),
    Dataset("short-abstracts", LEADS, "abstracts:short_abstracts", ARTICLES, _CLASSES),
)
