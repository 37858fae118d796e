"""The regular expressions for a language's dates."""

import re
from collections.abc import Mapping

from dumpmill.wikipedia.values.locale import Locale
from dumpmill.wikipedia.values.patterns import DASH, any_of

_DAY = r"[012]?\d|3[01]|(?![0-9])\d\d?"
_PATTERN_WORD = re.compile(r"'([^']+)'|([^\W\dA-Za-z]+)")


def date_forms(
    months: Mapping[str, int], ordinals: list[str], fillers: list[str], era: str, reigns: Mapping[str, int], order: str
) -> list[str]:
    """The ways to write a date, the more complete ones first."""
    ordinal, filler = rf"(?!\d)(?:\.?{any_of(ordinals)}|\.)?", rf"(?:{any_of(fillers)}\.?)"
    gap = rf"[ ,]{{0,3}}+(?:{filler} ?)?"
    name = rf"(?P<name>{any_of(month for month in months if not month[0].isdigit())})\.?"
    day = rf"(?P<day>{_DAY}){ordinal}"
    days = rf"(?:(?P<first_day>{_DAY}){ordinal} ?(?:{DASH}|(?P<choice>/|or )) ?)?{day}"
    year = rf"(?:(?P<era_first>{era}) ?)?(?P<year>\d{{1,4}}+)(?![\d:]\d|\d)(?: ?{filler})?(?: ?(?P<era>{era}))?"
    minus = r"(?P<minus>(?<= )(?:−|-(?!\d{4})))?"
    month_and_day = r"(?P<month>\d\d?) ?[月월] ?(?:(?P<day>\d\d?) ?[日일])?"
    forms = [
        r"(?P<year>\d{4})[-/.] ?(?P<month>\d\d?)[-/.] ?(?P<day>\d\d?)(?!\d)",
        r"(?P<either>\d\d?)[-/.] ?(?P<other>\d\d?)[-/.] ?(?P<year>\d{4})(?!\d)",
        rf"(?:(?P<reign>{any_of(reigns)})|(?P<era_first>{era}) ?)?(?P<year>\d{{1,4}}) ?[年년] ?(?:{month_and_day})?",
        month_and_day,
        rf"{days}-?{gap}{name}(?:(?:-(?=\d{{4}})|{gap}{minus})(?!(?:{_DAY}){ordinal} ?{any_of(months)}){year})?",
        rf"{name} ?{days}(?:(?=[ ,]){gap}{year})?",
        rf"{name}{gap}{year}",
        year,
    ]
    if order.startswith("y"):
        rest = rf"{name}(?:{gap}{day})?" if order == "ymd" else rf"(?:{day}{gap})?{name}"
        forms.insert(4, rf"(?P<year>\d{{3,4}})\.?{gap}{rest}")
    return forms


def pattern_words(locale: Locale) -> list[str]:
    """What CLDR puts between the parts of a date, such as `de` in Spanish."""
    found = _PATTERN_WORD.findall(" ".join(locale.formats.values()))
    return [word for pair in found if (word := "".join(pair).strip(" .").lower()) and word not in "年月日년월일"]
