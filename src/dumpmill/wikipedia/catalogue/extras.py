"""Citations, images and the smaller datasets."""

from dumpmill.wikipedia.catalogue.model import ARTICLES, CATEGORIES, LINKS, TEMPLATES, Dataset

_TEMPLATE_PAGES = (10,)

EXTRAS = (
    Dataset("page-length", LINKS, "anchors:page_length", ARTICLES, ("WikiPageLengthExtractor",)),
    Dataset("out-degree", LINKS, "anchors:out_degree", ARTICLES, ("WikiPageOutDegreeExtractor",)),
    Dataset("anchor-text", LINKS, "anchors:anchor_text", ARTICLES, ("AnchorTextExtractor",)),
    Dataset(
        "template-parameters", LINKS, "parameters:template_parameters", _TEMPLATE_PAGES, ("TemplateParameterExtractor",)
    ),
    Dataset("disambiguations", TEMPLATES, "disambiguations:disambiguations", ARTICLES, ("DisambiguationExtractor",)),
    Dataset("homepages", TEMPLATES, "homepages:homepages", ARTICLES, ("HomepageExtractor",)),
    Dataset("images", TEMPLATES, "images:images", ARTICLES, ("ImageExtractorNew", "ImageExtractor")),
    Dataset("citation-data", TEMPLATES, "citations:citation_data", ARTICLES, ("CitationExtractor",)),
    Dataset("citation-links", TEMPLATES, "citations:citation_links", ARTICLES, ("CitationExtractor",)),
    Dataset(
        "commons-page-links",
        TEMPLATES,
        "sisters:commons_page_links",
        ARTICLES + CATEGORIES,
        ("CommonsResourceExtractor",),
        names_other_wikis=True,
    ),
    Dataset("topical-concepts", TEMPLATES, "sisters:topical_concepts", CATEGORIES, ("TopicalConceptsExtractor",)),
    Dataset("persondata", TEMPLATES, "people:persondata", ARTICLES, ("PersondataExtractor",)),
    Dataset("pnd", TEMPLATES, "people:pnd", ARTICLES, ("PndExtractor",)),
)
