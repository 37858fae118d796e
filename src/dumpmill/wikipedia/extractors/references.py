"""The citation templates of a page, most of which are in references that `Article.text` leaves out."""

from dumpmill.wikipedia.article import Article
from dumpmill.wikipedia.extractors.roles import role_finder, templates_in_role
from dumpmill.wikipedia.wikitext.hidden import references_with_templates
from dumpmill.wikipedia.wikitext.templates import Template, parse_templates, walk, without_heaps


def citation_templates(article: Article) -> list[tuple[Template, int]]:
    """Each with its offset in `Article.text`, in the order of the page."""
    found = [(template, template.start) for template in templates_in_role(article, "citation")]
    if "<" in article.page.text:
        role_of = role_finder(article.wiki)
        for text, offset in references_with_templates(article.cut):
            cited = [template for template in walk(parse_templates(text)) if role_of(template.head) == "citation"]
            for template in without_heaps(cited) if len(cited) > 1 else cited:
                found.append((template, offset))
    return sorted(found, key=lambda citation: citation[1])
