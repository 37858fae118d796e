"""The citation templates of a page, most of which are in references that `Article.text` leaves out."""

from collections.abc import Iterator

from dumpmill.wikipedia.article import Article
from dumpmill.wikipedia.extractors.roles import role_finder, templates_in_role
from dumpmill.wikipedia.wikitext.hidden import DROPPED, Hider
from dumpmill.wikipedia.wikitext.templates import Template, parse_templates, walk


class _References(Hider):
    def with_templates(self, source: str) -> Iterator[tuple[str, int]]:
        """The content of each reference that has a template, and the offset of its mark in the visible text."""
        visible, hidden = self._cut(source, self._tags)
        offset = 0
        for before, mark, element in zip(visible[::2], visible[1::2], hidden, strict=False):
            offset += len(before)
            if "{{" in element and element[1:4].lower() == "ref":
                yield element[element.index(">") + 1 : element.rindex("<")], offset
            offset += len(mark)


_references = _References()
_hide_all_but_references = Hider(DROPPED - {"ref", "references"})


def citation_templates(article: Article) -> list[tuple[Template, int]]:
    """Each with its offset in `Article.text`, in the order of the page."""
    found = [(template, template.start) for template in templates_in_role(article, "citation")]
    if "<" in article.page.text:
        role_of = role_finder(article.wiki)
        for content, offset in _references.with_templates(article.page.text):
            for template in walk(parse_templates(_hide_all_but_references(content))):
                if role_of(template.head) == "citation":
                    found.append((template, offset))
    return sorted(found, key=lambda citation: citation[1])
