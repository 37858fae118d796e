"""Types a value by its looks alone, for raw infobox properties, which no mapping gives a range."""

import re
from functools import lru_cache

from dumpmill.rdf.terms import address, literal
from dumpmill.rdf.vocabulary import XSD
from dumpmill.wikipedia.render import UNKNOWN, expand
from dumpmill.wikipedia.values.lists import items, without_remarks
from dumpmill.wikipedia.values.patterns import any_of
from dumpmill.wikipedia.values.reader import values_of
from dumpmill.wikipedia.values.units import DATATYPE, double
from dumpmill.wikipedia.wiki import Wiki

_INTEGER, _SECOND = XSD.integer, DATATYPE.second
_SIMPLE = re.compile(r"(?P<integer>-?[1-9][0-9]{0,17}+|0)|(?P<words>[^\W\d_]++(?:[-,.'/:]?+ ?+[^\W\d_]++)*+\.?)")
_DIGIT = re.compile(r"\d")
_FILE = re.compile(r"[^\[\]<\n]*\.(?:jpe?g|png|svg|gif|tiff?|og[agv]|webm|pdf|webp)", re.IGNORECASE)
_ADDRESSES = re.compile(r"(?:(?:\[(?:https?:)?//[^\[\]]++\]|(?:https?|ftp)://\S++)[\s,;]*+)++")
_CLOCK = re.compile(r"\d++(?::\d\d){1,2}")
_EDGES = f" \x7f{UNKNOWN}"
_MAX_TYPED_LENGTH = 60


class Guesser:
    def __init__(self, wiki: Wiki) -> None:
        self._wiki, self._tag, self._values = wiki, wiki.site.tag, values_of(wiki)
        self._rank = re.compile(rf"(\d{{1,9}}) ?(?:\.|(?i:{any_of(wiki.words('values')['ordinals'])}))")

    def terms(self, wikitext: str, is_duration: bool = False) -> list[str]:
        """A term for each item of the value, or for each link of an item that holds only links."""
        if simple := _SIMPLE.fullmatch(wikitext):
            return [f'"{wikitext}"^^{_INTEGER}' if simple.lastindex == 1 else f'"{wikitext}"@{self._tag}']
        if "{{" in wikitext:
            wikitext = expand(wikitext, self._wiki)
        if "(" not in wikitext or not _FILE.fullmatch(wikitext):
            wikitext = without_remarks(wikitext)
        terms: list[str] = []
        for item in items(wikitext, by_line=False):
            terms += self._item(item.strip(_EDGES), is_duration)
        return terms

    def _item(self, item: str, is_duration: bool) -> list[str]:
        values = self._values
        links = values.link_reader.only_links(item) if "[[" in item else None
        if links and not _DIGIT.search(item):
            return links
        if "//" in item and _ADDRESSES.fullmatch(item):
            return [term for url in values.link_reader.addresses(item) if (term := address(url))]
        text = values.text(item)
        if len(text) <= _MAX_TYPED_LENGTH and _DIGIT.search(text):
            typed = self._dates(text) if links else self._typed(text, is_duration)
            if typed:
                return typed
        return links or ([literal(text, self._tag)] if text else [])

    def _typed(self, text: str, is_duration: bool) -> list[str]:
        values = self._values
        if (number := values.number_reader.exact(text)) is not None:
            return [f'"{int(number)}"^^{_INTEGER}' if number % 1 == 0 and abs(number) < 1e18 else double(number)]
        if dates := self._dates(text):
            return dates
        if rank := self._rank.fullmatch(text):
            return [f'"{int(rank[1])}"^^{_INTEGER}']
        reader = values.quantity_reader
        quantity = reader.clock(text) if is_duration and _CLOCK.fullmatch(text) else reader.exact(text)
        if quantity and quantity.unit.dimension == "Time":
            return [double(quantity.unit.to_standard(quantity.amount), _SECOND)]
        return [quantity.unit.term(quantity.amount)] if quantity else []

    def _dates(self, text: str) -> list[str]:
        dates = self._values.date_reader.exact(text)
        terms = (
            date.term("xsd:gMonthDay" if not date.year else "xsd:date" if date.day else "xsd:gYearMonth")
            for date in dates
        )
        return [term for term in terms if term]


guesser_of = lru_cache(maxsize=8)(Guesser)
