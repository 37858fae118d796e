"""The parameters that a template takes."""

import re
from collections.abc import Iterator

from dumpmill.rdf.terms import literal
from dumpmill.wikipedia.article import Article, Triple

# Not from the template tree, whose depth is limited: chains of defaults go deeper.
_PARAMETER = re.compile(r"\{\{\{(?!\{)([^|{}<>\[\]\n\x7f]++)(?=\||\}\}\}|\n\s*+(?:\||\}\}\}))")


def template_parameters(article: Article) -> Iterator[Triple]:
    predicate = f"<{article.wiki.site.property_base}templateUsesParameter>"
    for match in _PARAMETER.finditer(article.text):
        if (name := match[1].strip()) and not name.startswith(("#", "subst:", "safesubst:")):
            yield article.resource, predicate, literal(name), match.start()
