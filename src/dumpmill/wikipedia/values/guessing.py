"""Types a value by its looks alone, for raw infobox properties, which no mapping gives a range."""

import re
from functools import lru_cache

from dumpmill.rdf.terms import address, literal
from dumpmill.rdf.vocabulary import XSD
from dumpmill.wikipedia.render import UNKNOWN, expand
from dumpmill.wikipedia.values.lists import items, without_remarks
from dumpmill.wikipedia.values.patterns import DASH, any_of
from dumpmill.wikipedia.values.points import angle_in
from dumpmill.wikipedia.values.reader import values_of
from dumpmill.wikipedia.values.units import DATATYPE, double
from dumpmill.wikipedia.wiki import Wiki

_INTEGER, _SECOND = XSD.integer, DATATYPE.second
_SIMPLE = re.compile(r"(?P<integer>-?[1-9][0-9]{0,17}+|0)|(?P<words>[^\W\d_]++(?:[-,.'/:]?+ ?+[^\W\d_]++)*+\.?)")
_DIGIT = re.compile(r"\d")
_FIGURE_AS_LABEL = re.compile(r"[\[|](?:\d|[^\W\d]++ \d)[^\[\]|]*+\]\]")
_FILE = re.compile(r"[^\[\]<\n]*\.(?:jpe?g|png|svg|gif|tiff?|og[agv]|webm|pdf|webp)", re.IGNORECASE)
_ADDRESSES = re.compile(r"(?:(?:\[(?:https?:)?//[^\[\]]++\]|(?:https?|ftp)://\S++)[\s,;]*+)++")
_CLOCK = re.compile(r"\d++(?::\d\d){1,2}")
_ANGLE = re.compile(r"[\d.,]++[/°](?![CFR]$)[\d.,/′″'\" ]*+[^\W\d]")
_CODE = re.compile(r"0\d\d+")  # whose leading zero counts
_EDGES = f" \x7f{UNKNOWN}"
_MAX_TYPED_LENGTH = 60
_LONGEST_PERIOD = 300  # years; `1533-2928` is a serial number


class Guesser:
    def __init__(self, wiki: Wiki) -> None:
        self._wiki, self._tag, self._values = wiki, wiki.site.tag, values_of(wiki)
        words = wiki.words("values")
        # A rank, a picture's size or a year.
        self._counted = re.compile(rf"(\d{{1,9}}) ?(?:px|em|[.年년]|(?i:{any_of(words['ordinals'])}))")
        self._years = re.compile(
            rf"[1-9]\d{{2,3}}[年년]? ?{DASH} ?(?:(\d{{2,4}})[年년]?|(?i:{any_of(words['since'])}))?"
        )
        self._after_date = re.compile(
            rf",? ~?\d\d?:\d\d(?::\d\d)?(?: ?[A-Z]{{2,4}})?$|(?<=\d{{4}}) {any_of(words['in'])} \D+$"
        )

    def terms(self, wikitext: str, is_duration: bool = False) -> list[str]:
        """A term for each item of the value, or for each link of an item that holds only links."""
        if simple := _SIMPLE.fullmatch(wikitext):
            return [f'"{wikitext}"^^{_INTEGER}' if simple.lastindex == 1 else f'"{wikitext}"@{self._tag}']
        if "{{" in wikitext:
            wikitext = expand(wikitext, self._wiki)
        if "(" in wikitext and not _FILE.fullmatch(wikitext):
            wikitext = without_remarks(wikitext, wide=False)
        terms: list[str] = []
        for item in items(wikitext, by_line=False):
            terms += self._item(item.strip(_EDGES), is_duration)
        return terms

    def _item(self, item: str, is_duration: bool) -> list[str]:
        values = self._values
        links = values.link_reader.only_links(without_remarks(item)) if "[[" in item else None
        if links and not _FIGURE_AS_LABEL.search(item):
            return links
        if "//" in item and _ADDRESSES.fullmatch(item):
            return [term for url in values.link_reader.addresses(item) if (term := address(url))]
        text = values.text(f"&#35;{item[1:]}" if item[:1] == "#" else item)  # a colour, not a list
        if len(text) <= _MAX_TYPED_LENGTH and _DIGIT.search(text):
            bare = without_remarks(text)
            if typed := self._typed(bare, is_duration):
                return typed
        return links or ([literal(text, self._tag)] if text else [])

    def _typed(self, text: str, is_duration: bool) -> list[str]:
        values = self._values
        if _CODE.fullmatch(text):
            return []
        if (number := values.number_reader.exact(text)) is not None:
            return [_integer(number) if number % 1 == 0 and abs(number) < 1e18 else double(number)]
        if _ANGLE.fullmatch(text) and (angle := angle_in(text, self._wiki)) is not None:
            return [double(angle)]
        if counted := self._counted.fullmatch(text):
            return [_integer(int(counted[1]))]
        if years := self._years.fullmatch(text):
            start, end = values.date_reader.period(text) or (None, None)
            if start and (end.year - start.year < _LONGEST_PERIOD if end else not years[1]):
                return [_integer(date.year) for date in (start, end) if date]
        if dates := values.date_reader.exact(self._after_date.sub("", text)):
            terms = [date.term("xsd:date" if date.year else "xsd:gMonthDay") for date in dates]
            return [term for term in terms if term] if all(terms) else []
        reader = values.quantity_reader
        quantity = reader.clock(text) if is_duration and _CLOCK.fullmatch(text) else reader.exact(text)
        if quantity and quantity.unit.dimension == "Time":
            return [double(quantity.unit.to_standard(quantity.amount), _SECOND)]
        return [quantity.unit.term(quantity.amount)] if quantity else []


def _integer(number: float) -> str:
    return f'"{int(number)}"^^{_INTEGER}'


guesser_of = lru_cache(maxsize=8)(Guesser)
