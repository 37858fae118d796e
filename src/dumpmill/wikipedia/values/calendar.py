"""Dates, whole or in part, and their literals."""

from calendar import isleap
from datetime import date
from typing import NamedTuple

from dumpmill.rdf.terms import typed
from dumpmill.rdf.vocabulary import XSD
from dumpmill.wikipedia.values.refusals import refused

DATES = ("xsd:date", "xsd:gYear", "xsd:gYearMonth", "xsd:gMonthDay", "xsd:gMonth", "xsd:gDay")

CALENDAR_GAP = range(10, 14)
"""By how many days the Gregorian calendar has been ahead of the Julian."""

_TERMS = {name: XSD[name[4:]] for name in DATES}
_DAYS = (31, 31, 29, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31)


class Date(NamedTuple):
    """0 stands for a part that is not known. 44 BC is the year -44, as in XML Schema 1.0 and in DBpedia."""

    year: int = 0
    month: int = 0
    day: int = 0

    @property
    def exists(self) -> bool:
        year, month, day = self
        if not (0 <= month <= 12 and 0 <= day <= _DAYS[month]):
            return False
        return (month, day) != (2, 29) or isleap(year)

    def is_gregorian_for(self, julian: "Date") -> bool:
        """Whether it is as many days later as the two calendars have differed."""
        if not all(part > 0 for part in (*self, *julian)) or not (self.exists and julian.exists):
            return False
        return (date(*self) - date(*julian)).days in CALENDAR_GAP

    def term(self, datatype: str) -> str | None:
        """None if it lacks a part that the datatype needs, or if the calendar has no such day."""
        year, month, day = self
        written_year = f"{year:05}" if year < 0 else f"{year:04}"
        match datatype:
            case "xsd:date" if year and month and day:
                text = f"{written_year}-{month:02}-{day:02}"
            case "xsd:gYear" if year:
                text = written_year
            case "xsd:gYearMonth" if year and month:
                text = f"{written_year}-{month:02}"
            case "xsd:gMonthDay" if month and day:
                text = f"--{month:02}-{day:02}"
            case "xsd:gMonth" if month:
                text = f"--{month:02}"
            case "xsd:gDay" if day:
                text = f"---{day:02}"
            case _:
                return self._lacking(datatype) if any(self) else None
        return typed(text, _TERMS[datatype]) if self.exists else refused(None, text, "the calendar has no such day")

    def _lacking(self, datatype: str) -> str | None:
        parts = " or ".join(name for name, part in zip(self._fields, self, strict=True) if not part)
        return refused(None, "", f"it has no {parts}, and so is no {datatype}")
