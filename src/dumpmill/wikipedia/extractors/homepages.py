"""The website of an article's subject."""

import re
from collections.abc import Iterator

from dumpmill.rdf.terms import address
from dumpmill.rdf.vocabulary import FOAF
from dumpmill.wikipedia.article import Article, Triple
from dumpmill.wikipedia.extractors.roles import heading_pattern, names_pattern, role_finder, templates_in_role
from dumpmill.wikipedia.values.reader import values_of
from dumpmill.wikipedia.wiki import Wiki, per_wiki

_ADDRESS_PARAMETERS = ("url", "URL", "1")
_ANY_ADDRESS = re.compile(r"//\S++")


def homepages(article: Article) -> Iterator[Triple]:
    for source in (_in_infoboxes, _in_templates, _in_link_section):
        for iri, offset in source(article):
            if iri:
                yield article.resource, FOAF.homepage, iri, offset
                return


def _in_infoboxes(article: Article) -> Iterator[tuple[str | None, int]]:
    """Only those of the lead section, since a later one is about something else."""
    wiki, text = article.wiki, article.text
    words, role_of = _words(wiki), role_finder(wiki)
    position = 0
    for template in article.templates:
        if text.find("\n==", position, template.start) >= 0:
            return
        position = template.end
        if words.argument.search(text, template.start, position) and not role_of(template.head):
            for name, value in template.arguments.items():
                if value and words.parameter.fullmatch(name):
                    yield _address(value, wiki), template.start


def _in_templates(article: Article) -> Iterator[tuple[str | None, int]]:
    for template in templates_in_role(article, "homepage"):
        for name in _ADDRESS_PARAMETERS:
            if value := template.arguments.get(name):
                yield _address(value, article.wiki), template.start


def _in_link_section(article: Article) -> Iterator[tuple[str | None, int]]:
    """The first address of a list item that calls it official."""
    words, text = _words(article.wiki), article.text
    if heading := words.section.search(text):
        offset = heading.end()
        for line in text[offset:].partition("\n==")[0].split("\n"):
            if line.startswith("*") and "//" in line and words.official.search(_ANY_ADDRESS.sub("", line)):
                yield _address(line, article.wiki), offset
            offset += len(line) + 1


def _address(wikitext: str, wiki: Wiki) -> str | None:
    return next(map(address, values_of(wiki).addresses(wikitext)), None)


class _Words:
    def __init__(self, wiki: Wiki) -> None:
        words = wiki.words("homepages")
        parameters = names_pattern(words["parameters"]).replace(r"\ ", "[ _]")
        self.parameter = re.compile(parameters, re.IGNORECASE)
        self.argument = re.compile(rf"\|\s*+(?i:{parameters})\s*+=")
        self.section = heading_pattern(words["sections"])
        # A word of an alphabet counts only from its start, which keeps out "unofficial".
        self.official = re.compile(rf"(?<![a-zа-я])(?<![非-])(?:{names_pattern(words['official'])})", re.IGNORECASE)


_words = per_wiki(_Words)
