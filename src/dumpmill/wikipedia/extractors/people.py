"""What the templates for catalogues say of a person."""

import re
from collections.abc import Iterator

from dumpmill.rdf.vocabulary import DBO, DC, FOAF, RDF
from dumpmill.wikipedia.article import Article, Triple
from dumpmill.wikipedia.extractors.roles import templates_in_role
from dumpmill.wikipedia.render import UNKNOWN, plain_text
from dumpmill.wikipedia.values.reader import values_of
from dumpmill.wikipedia.wiki import Wiki

_DATE_TYPES = ("xsd:date", "xsd:gYearMonth", "xsd:gYear", "xsd:gMonthDay")
_PERSON_NUMBER = re.compile(r"1[0-9]{7,8}[0-9X]")  # those of subjects and places have a hyphen


def persondata(article: Article) -> Iterator[Triple]:
    wiki = article.wiki
    for template in templates_in_role(article, "persondata"):
        arguments = {name.lower(): value for name, value in template.arguments.items() if value}
        fields = {
            field: arguments[name]
            for field, names in wiki.words("people").items()
            for name in names
            if name in arguments
        }
        for predicate, term in _person(fields, wiki):
            yield article.resource, predicate, term, template.start


def pnd(article: Article) -> Iterator[Triple]:
    """A person's number in the German National Library's authority file, which was the PND and is now the GND."""
    for role, parameters in (("authority", ("PND", "GND")), ("pnd", ("1",))):
        for template in templates_in_role(article, role):
            arguments = {name.upper(): value.upper() for name, value in template.arguments.items() if value}
            for name in parameters if arguments.get("TYP", "P") == "P" else ():
                if _PERSON_NUMBER.fullmatch(number := arguments.get(name, "")):
                    yield article.resource, DBO.individualisedPnd, f'"{number}"', template.start


def _person(fields: dict[str, str], wiki: Wiki) -> Iterator[tuple[str, str]]:
    name, description = (plain_text(fields.get(field, ""), wiki) for field in ("name", "description"))
    yield RDF.type, FOAF.Person
    if name and UNKNOWN not in name:
        parts = [part.strip() for part in name.split(",")]
        if len(parts) == 2 and all(parts):
            surname, given_name = parts
            name = f"{given_name} {surname}"
            yield FOAF.surname, wiki.text(surname)
            yield FOAF.givenName, wiki.text(given_name)
        yield FOAF.name, wiki.text(name)
    if description and UNKNOWN not in description:
        yield DC.description, wiki.text(description)
    values = values_of(wiki)
    for event in ("birth", "death"):
        for date in values.dates(fields.get(f"{event}_date", ""))[:1]:
            if term := next(filter(None, map(date.term, _DATE_TYPES)), None):
                yield DBO[f"{event}Date"], term
        for place in values.resources(fields.get(f"{event}_place", "")):
            yield DBO[f"{event}Place"], place
