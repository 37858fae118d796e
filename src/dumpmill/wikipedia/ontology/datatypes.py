"""The datatypes that a property may have as its range, and their literals."""

import math
import re
from collections.abc import Callable

from dumpmill.rdf.terms import literal, typed
from dumpmill.rdf.vocabulary import XSD
from dumpmill.wikipedia.languages import words
from dumpmill.wikipedia.values.calendar import DATES, Date
from dumpmill.wikipedia.values.refusals import refused
from dumpmill.wikipedia.values.units import DATATYPE, dimension_of, double, unit_named

__all__ = ["DATES", "LARGEST", "NUMBERS", "constant", "enumeration", "is_readable", "number_term"]

LARGEST = 1e100
"""No factor or constant reaches it, so that no product of theirs overflows."""

_WHOLE: dict[str, Callable[[int], bool]] = {
    "xsd:integer": lambda _: True,
    "xsd:positiveInteger": lambda number: number > 0,
    "xsd:nonNegativeInteger": lambda number: number >= 0,
    "xsd:negativeInteger": lambda number: number < 0,
    "xsd:nonPositiveInteger": lambda number: number <= 0,
}
NUMBERS = frozenset({*_WHOLE, "xsd:double", "xsd:float"})
_OTHERS = frozenset({"rdf:langString", "xsd:string", "xsd:anyURI", "xsd:boolean"})
_DATE = re.compile(r"\d{1,4}(?:-\d\d?){0,2}")


def enumeration(datatype: str) -> dict[str, list[str]] | None:
    """The members of a datatype that has a fixed list of them, each with its other spellings."""
    return words("common", "enumerations").get(datatype)


def is_readable(datatype: str) -> bool:
    return datatype in NUMBERS | _OTHERS or datatype in DATES or bool(dimension_of(datatype) or enumeration(datatype))


def number_term(number: float, datatype: str) -> str | None:
    """None for a number that the datatype does not have, such as 2.5 people."""
    if not math.isfinite(number):
        return None
    if datatype not in _WHOLE:
        return double(number, XSD[datatype[4:]])
    whole = round(number)
    # 7361.68 can be rounded. 123.456 may be a hundred thousand with another language's separator.
    fits = abs(whole - number) < 1e-6 or (abs(number) >= 100 and round(number, 2) == number)
    if fits and _WHOLE[datatype](whole):
        return typed(whole, XSD[datatype[4:]])
    return refused(None, number, f"it is no {datatype}")


def constant(value: str, datatype: str, unit_name: str | None) -> str | None:
    """A value as a mapping spells it, which is the same in every language."""
    if datatype == "xsd:string":
        return literal(value)
    if datatype == "xsd:anyURI":
        return typed(value, XSD.anyURI)
    if datatype == "xsd:boolean":
        return typed(value.lower(), XSD.boolean) if value.lower() in ("true", "false") else None
    if members := enumeration(datatype):
        return typed(value, DATATYPE[datatype]) if value in members else None
    try:
        if datatype in DATES:
            return Date(*map(int, value.split("-")[:3])).term(datatype) if _DATE.fullmatch(value) else None
        if datatype in NUMBERS:
            return number_term(float(value), datatype)
        unit = unit_named(unit_name or datatype)
        return unit.standard_term(float(value)) if unit and abs(float(value)) < LARGEST else None
    except ValueError:
        return None
