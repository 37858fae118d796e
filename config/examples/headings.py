"""The section headings of every article."""

import re

from dumpmill.rdf.vocabulary import Vocabulary

EXAMPLE = Vocabulary("https://example.org/vocabulary#")
HEADING = re.compile(r"^==([^=\n]+)==$", re.MULTILINE)
NAMESPACES = [0]


def extract(article):
    for match in HEADING.finditer(article.text):
        yield article.resource, EXAMPLE.section, article.wiki.text(match[1].strip()), match.start()
