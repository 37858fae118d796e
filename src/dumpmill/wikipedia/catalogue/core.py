"""The link graph."""

from dumpmill.wikipedia.catalogue.model import ARTICLES, CATEGORIES, CONTENT, LINKS, PAGE, TEMPLATES, Dataset

CORE = (
    Dataset("labels", PAGE, "page:labels", ARTICLES, ("LabelExtractor",)),
    Dataset("category-labels", PAGE, "page:labels", CATEGORIES, ("CategoryLabelExtractor",)),
    Dataset("page-ids", PAGE, "page:page_ids", CONTENT, ("PageIdExtractor",)),
    Dataset("revision-ids", PAGE, "page:revision_ids", CONTENT, ("RevisionIdExtractor",)),
    Dataset("revision-uris", PAGE, "page:revision_uris", CONTENT, ("ProvenanceExtractor",)),
    Dataset("wikipedia-links", PAGE, "page:wikipedia_links", ARTICLES, ("ArticlePageExtractor",)),
    Dataset("redirects", PAGE, "page:redirects", CONTENT, ("RedirectExtractor",)),
    Dataset("page-links", LINKS, "links:page_links", ARTICLES, ("PageLinksExtractor",)),
    Dataset("article-categories", LINKS, "links:article_categories", ARTICLES, ("ArticleCategoriesExtractor",)),
    Dataset("skos-categories", LINKS, "links:skos_categories", CATEGORIES, ("SkosCategoriesExtractor",)),
    Dataset(
        "interlanguage-links",
        LINKS,
        "links:interlanguage_links",
        CONTENT,
        ("InterLanguageLinksExtractor",),
        names_other_wikis=True,
    ),
    Dataset("external-links", LINKS, "links:external_links", ARTICLES, ("ExternalLinksExtractor",)),
    Dataset("article-templates", TEMPLATES, "templates:article_templates", CONTENT, ("ArticleTemplatesExtractor",)),
    Dataset(
        "article-templates-nested", TEMPLATES, "templates:nested_templates", CONTENT, ("ArticleTemplatesExtractor",)
    ),
    Dataset("geo-coordinates", TEMPLATES, "coordinates:geo_coordinates", ARTICLES, ("GeoExtractor",)),
)
