"""The citation templates of a page, most of which are in references that `Article.text` leaves out."""

from dumpmill.wikipedia.article import Article
from dumpmill.wikipedia.extractors.roles import role_finder, templates_in_role
from dumpmill.wikipedia.wikitext.hidden import DROPPED, Hider
from dumpmill.wikipedia.wikitext.templates import Template, parse_templates, walk

_hide_all_but_references = Hider(DROPPED - {"ref", "references"})


def citation_templates(article: Article) -> list[tuple[Template, int]]:
    """Each with its offset in `Article.text`, in the order of the page."""
    found = [(template, template.start) for template in templates_in_role(article, "citation")]
    if "<" in article.page.text:
        role_of = role_finder(article.wiki)
        for element, offset in article.cut.hidden_at():
            if "{{" not in element or element[1:4].lower() != "ref":
                continue
            content = element[element.index(">") + 1 : element.rfind("</")]
            for template in walk(parse_templates(_hide_all_but_references(content))):
                if role_of(template.head) == "citation":
                    found.append((template, offset))
    return sorted(found, key=lambda citation: citation[1])
