"""What a template's description can compute. Each function gives None where its arguments make no sense."""

import re
import unicodedata
from collections.abc import Callable

from dumpmill.wikipedia import sites
from dumpmill.wikipedia.languages import words
from dumpmill.wikipedia.render.arithmetic import calculate
from dumpmill.wikipedia.render.call import Call
from dumpmill.wikipedia.render.markup import BEFORE_FRACTION, FRACTIONS

_DIGITS = re.compile(r"\d{1,4}")
_DAY = re.compile(r"(\d{1,2})(?:\.|\s*(?:<sup>)?(?:er|º|°)(?:</sup>)?)?")
_ISO_DATE = re.compile(r"(\d{4})-(\d\d?)(?:-(\d\d?))?")
_BETWEEN_PARTS = re.compile(r"[./\s]++|(?<=\w)-")
_AMOUNT = re.compile(r"[-+−]?[\d.,][\d.,+/eE−-]*")
_FRACTIONS = {unicodedata.normalize("NFKC", sign): sign for sign in FRACTIONS}
_ADDRESS = re.compile(r"(?:\w++:)?//")
_ROMAN = {"M": 1000, "CM": 900, "D": 500, "CD": 400, "C": 100, "XC": 90, "L": 50, "XL": 40, "X": 10, "IX": 9, "V": 5,
          "IV": 4, "I": 1}  # fmt: skip
_ENGLISH_MONTHS = [forms[0][:3] for forms in words("common", "values")["months"]]
_MONTHS, _LONGEST_MONTH = 12, 31


def date(call: Call, year: str, month: str = "", day: str = "") -> str | None:
    """Takes a month by number or by name, a negative year, and a whole ISO date in place of the year."""
    locale = call.style.locale
    if year.startswith(("-", "−")) and year[1:].isdecimal():
        can_follow = locale.before_era and not (locale.date_order or "y").startswith("y")
        shown = date(call, year[1:], month, day) if can_follow else None
        return shown and f"{shown} {locale.before_era[-1]}"
    if iso := _ISO_DATE.fullmatch(year):
        year, month, day = iso.groups("")
    if not _DIGITS.fullmatch(year) or not int(year):
        return None
    if not month.strip("0?"):
        return str(int(year))
    number = int(month) if _DIGITS.fullmatch(month) else locale.month(month)
    if number is None and month[:3].lower() in _ENGLISH_MONTHS and month.isascii() and month.isalpha():
        number = _ENGLISH_MONTHS.index(month[:3].lower()) + 1
    day_match = _DAY.fullmatch(day if day.strip("?") else "0")
    if not number or number > _MONTHS or not day_match or int(day_match[1]) > _LONGEST_MONTH:
        return None
    day_first = call["df"].lower().startswith(("y", "1", "t")) or call["format"] == "dmy"
    return locale.format_date(int(year), number, int(day_match[1]) or None, day_first)


def reversed_date(call: Call, text: str) -> str | None:
    """`31.12.1999`, `31 December 1999` or an ISO date."""
    parts = [text] if _ISO_DATE.fullmatch(text) else _BETWEEN_PARTS.split(text)[::-1]
    return date(call, *parts) if len(parts) <= len("dmy") else None


def number(call: Call, text: str) -> str | None:
    """Words may follow it."""
    digits, space, rest = text.partition(" ")
    return text if rest[:1].isdigit() else call.style.locale.format_number(digits) + space + rest or None


def quantity(call: Call) -> str | None:
    """The arguments of `convert`: `5|km`, `5|to|7|km` or `6|ft|2|in`, without the units to convert to."""
    values, tables = call.unnamed(), call.style.words
    pieces: list[str] = []
    for amount, word in zip(values[::2], values[1::2], strict=False):
        if not amount[-1].isdigit() or (pieces and not _AMOUNT.fullmatch(amount)):
            break
        pieces.append(call.style.locale.format_number(amount))
        pieces.append(tables["ranges"].get(word) or f" {tables['units'].get(word, word)} ")
    return "".join(pieces).strip() or None


def fraction(_: Call, above: str, below: str) -> str | None:
    """One sign, or else set off from a whole number that may precede the call."""
    return _FRACTIONS.get(f"{above}⁄{below}", f"{BEFORE_FRACTION}{above}/{below}") if above and below else None


def unit(call: Call, code: str) -> str | None:
    return call.style.words["units"].get(code, code) or None


def duration(_: Call, hours: str, minutes: str, seconds: str) -> str | None:
    if not (hours or minutes or seconds):
        return None
    clock = f"{hours}:{minutes.zfill(2)}" if hours else minutes or "0"
    return f"{clock}:{seconds.zfill(2)}"


def items(call: Call) -> str | None:
    if call.style.prose:
        return join(call, call.style.words["comma"])
    return "".join(f"{item}<br>" for item in call.unnamed()) or None  # another list may follow


def join(call: Call, separator: str, *values: str) -> str | None:
    """The values that are not blank; by default the unnamed arguments."""
    return separator.join(filter(None, values) if values else call.unnamed()) or None


def last(call: Call) -> str | None:
    values = call.unnamed()
    return values[-1] if values else None


def country(call: Call, name: str) -> str | None:
    """A link to a country that is given by code or by name."""
    title = call.style.countries.get(name, None if name.isupper() and name.isascii() else name)
    if not title or title.startswith("[["):
        return title or None
    label = title.partition(" (")[0]
    return f"[[{title}]]" if label == title else f"[[{title}|{label}]]"


def language(call: Call, code: str) -> str | None:
    cldr = call.style.locale.cldr
    code = code.lower().partition("-")[0]
    name: str | None = call.style.words["languages"].get(code) or (cldr.languages.get(code) if cldr else None)
    return name


def language_code(call: Call, code: str) -> str | None:
    """No text, but lets its pattern fit only if this is the code of a language."""
    return "" if language(call, code) else None


def prefix(_: Call, text: str, following: str) -> str | None:
    """No text, but lets its pattern fit only if a Wikipedia's code stands before a title, unlike in `war|fr`."""
    return "" if _is_wikipedia(text) and not _is_wikipedia(following) else None


def _is_wikipedia(code: str) -> bool:
    return code.islower() and bool(sites.resolve(code))


def address(_: Call, url: str, label: str = "") -> str | None:
    if not url or url.startswith("["):
        return url or None
    host = url[start.end() :] if (start := _ADDRESS.match(url)) else url
    return f"[{url if start else 'http://' + url} {label or host.rstrip('/')}]"


def roman(_: Call, text: str) -> str | None:
    if not _DIGITS.fullmatch(text):
        return text.upper() or None
    rest, numeral = int(text), ""
    for letters, value in _ROMAN.items():
        count, rest = divmod(rest, value)
        numeral += letters * count
    return numeral


def equal(_: Call, value: str, *choices: str) -> str | None:
    """No text, but lets its pattern fit only if the value is one of the choices."""
    return "" if value in choices else None


FUNCTIONS: dict[str, Callable[..., str | None]] = {
    function.__name__: function
    for function in (
        address, calculate, country, date, duration, equal, fraction, items, join, language, language_code, last,
        number, prefix, quantity, reversed_date, roman, unit,
    )
}  # fmt: skip
FUNCTIONS |= {"lower": lambda _, text: text.lower(), "upper": lambda _, text: text.upper()}
