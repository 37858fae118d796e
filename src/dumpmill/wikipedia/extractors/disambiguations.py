"""The articles that a disambiguation page offers."""

import re
from bisect import bisect_right
from collections.abc import Iterator

from dumpmill.rdf.vocabulary import DBO
from dumpmill.wikipedia.article import Article, Triple
from dumpmill.wikipedia.extractors.roles import heading_pattern, templates_in_role
from dumpmill.wikipedia.titles import MAIN
from dumpmill.wikipedia.wiki import Wiki, per_wiki

_QUALIFIER = re.compile(r" ?\(([^()]++)\)\Z")
_ENTRY_START = re.compile(r"""\n[*#]++[ :'"“„«『「]*+(?=\[\[)""")


def disambiguations(article: Article) -> Iterator[Triple]:
    """The links that open an entry of its lists, and any other whose title holds or spells out the term."""
    if article.page.redirect or not _is_disambiguation(article):
        return
    wiki, text = article.wiki, article.text
    term = _QUALIFIER.sub("", article.name).casefold()
    see_also = _see_also(wiki).search(text)
    entries = {match.end() for match in _ENTRY_START.finditer(text, 0, see_also.start() if see_also else len(text))}
    line_starts = [0, *(match.end() for match in re.finditer("\n", text))]
    for link in article.links.matches:
        title = wiki.titles.parse(link[1] or link[2])
        if not title or title.namespace != MAIN or title.language or title.resource == article.resource:
            continue
        if wiki.is_elsewhere(title):
            continue
        name = title.name.casefold()
        in_list = text.startswith(("*", "#"), line_starts[bisect_right(line_starts, link.start()) - 1])
        if link.start() in entries or term in name or _abbreviates(term, name, in_list):
            yield article.resource, DBO.wikiPageDisambiguates, title.resource, link.start()


def _is_disambiguation(article: Article) -> bool:
    qualifier = article.name.endswith(")") and _QUALIFIER.search(article.name)
    if qualifier and qualifier[1] in article.wiki.words("disambiguations")["suffixes"]:
        return True
    return bool(templates_in_role(article, "disambiguation")) or "__DISAMBIG__" in article.text


def _abbreviates(term: str, name: str, in_list: bool) -> bool:
    """Whether the term's letters are, in order, among the name's initials, or among the letters of its only word.

    So many words hold two given letters that, in running text, the first must be the term's too.
    """
    words = name.replace("-", " ").split()
    if len(words) == 1 and not in_list and name[:1] != term[:1]:
        return False
    letters = iter(name if len(words) == 1 else [word[0] for word in words])
    return all(letter in letters for letter in term)


@per_wiki
def _see_also(wiki: Wiki) -> re.Pattern[str]:
    return heading_pattern(wiki.words("disambiguations")["see_also"])
