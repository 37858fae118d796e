"""Raw infobox properties: the named arguments of a page's templates, under their own names."""

from collections.abc import Iterator
from functools import lru_cache
from urllib.parse import unquote

from dumpmill.rdf.vocabulary import RDF, RDFS
from dumpmill.wikipedia.article import Article, Triple
from dumpmill.wikipedia.values.arguments import argument_offsets
from dumpmill.wikipedia.values.guessing import Hint, guesser_of
from dumpmill.wikipedia.wiki import Wiki, per_wiki

_MIN_NAMED = 2
_MIN_NAMED_SHARE = 0.75


def infobox_properties(article: Article) -> list[Triple]:
    names, terms_of = _names(article.wiki), guesser_of(article.wiki).terms
    subject, predicate_of = article.resource, names.predicate
    triples: list[Triple] = []
    for template in article.templates:
        if template.text.count("=", template.start, template.end) < _MIN_NAMED or not names.counts(template.head):
            continue
        arguments = template.arguments
        unnamed = sum(map(str.isdigit, arguments)) if "1" in arguments else 0
        if len(arguments) - unnamed < _MIN_NAMED or 1 - unnamed / len(arguments) <= _MIN_NAMED_SHARE:
            continue
        for name, offset in argument_offsets(template).items():
            predicate, hint = predicate_of(name)
            if predicate:
                for term in terms_of(arguments[name], hint):
                    triples.append((subject, predicate, term, offset))
    return triples


def definition(wiki: Wiki, predicate: str) -> Iterator[tuple[str, str, str]]:
    """What infobox-property-definitions says of a predicate. `birthDate` has the label "birth date"."""
    name = unquote(predicate[1:-1].removeprefix(wiki.site.property_base).removesuffix("_"))
    label = "".join(f" {letter.lower()}" if letter != letter.lower() else letter for letter in name)
    yield predicate, RDF.type, RDF.Property
    yield predicate, RDFS.label, wiki.text(label.replace("i\u0307", "i").strip())


class _Names:
    """What a wiki's template and parameter names mean for this dataset."""

    def __init__(self, wiki: Wiki) -> None:
        self._wiki, self._words = wiki, wiki.words("infobox")
        self._beginnings = tuple(name[:-1] for name in self._words["ignored_templates"] if name.endswith("*"))
        self.counts = lru_cache(maxsize=1 << 16)(self._counts)
        self.predicate = lru_cache(maxsize=1 << 16)(self._predicate)

    def _counts(self, head: str) -> bool:
        called = self._wiki.template_name(head)
        name = called.target.lower() if called else ""
        return bool(name) and name not in self._words["ignored_templates"] and not name.startswith(self._beginnings)

    def _predicate(self, parameter: str) -> tuple[str | None, Hint]:
        """The predicate, and what the name says of the value. `birth_date2` becomes `birthDate`."""
        lower = parameter.lower()
        if lower in self._words["ignored_parameters"]:
            return None, None
        stem = lower.rstrip("0123456789_:- ")
        if any(word in lower for word in self._words["durations"]):
            return self._wiki.predicate(stem), "duration"
        if stem.lstrip("0123456789") in self._words["passages"]:
            return self._wiki.predicate(stem), "passage"
        return self._wiki.predicate(stem), "serial" if stem in self._words["serials"] else None


_names = per_wiki(_Names)
