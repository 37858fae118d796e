"""DBpedia's units and currencies, which `languages/common/units.toml` lists."""

from functools import cache
from typing import NamedTuple

from dumpmill.rdf.terms import typed
from dumpmill.rdf.vocabulary import XSD, Vocabulary
from dumpmill.wikipedia.languages import words

DATATYPE = Vocabulary("http://dbpedia.org/datatype/")
CURRENCY = "Currency"


class Unit(NamedTuple):
    name: str
    dimension: str
    factor: float | None = None
    """To the dimension's standard unit. None for a currency."""
    offset: float = 0
    """Added before the factor is applied."""

    def to_standard(self, amount: float) -> float:
        return (amount + self.offset) * (self.factor or 1)

    def from_standard(self, amount: float) -> float:
        return amount / (self.factor or 1) - self.offset

    def term(self, amount: float) -> str:
        return double(amount, DATATYPE[self.name])

    def standard_term(self, amount: float) -> str:
        """A plain double in the standard unit. Money keeps its currency."""
        return double(self.to_standard(amount)) if self.factor else self.term(amount)


def double(number: float, datatype: str = XSD.double) -> str:
    """Fifteen digits drop the noise of a conversion, so that 250 ft are 76.2 m."""
    return typed(float(f"{number:.15g}"), datatype)


@cache
def units() -> dict[str, Unit]:
    table = words("common", "units")
    known = {name: Unit(name, CURRENCY) for name in table["currencies"].values()}
    for dimension, members in table["dimensions"].items():
        for name, facts in members.items():
            known[name] = Unit(name, dimension, facts["factor"], facts.get("offset", 0))
    return known


@cache
def unit_named(name: str) -> Unit | None:
    """Mappings also write `Kilogram`, `meter` and `kg`."""
    tables = words("common", "units")["dimensions"].values()
    by_symbol = (unit for members in tables for unit, facts in members.items() if name in facts.get("symbols", ()))
    forms = name, name[:1].lower() + name[1:].replace("eter", "etre"), *by_symbol
    return next(filter(None, map(units().get, forms)), None)


@cache
def dimension_of(datatype: str) -> str | None:
    """The dimension that a datatype is, or is a unit of."""
    if datatype in units():
        return units()[datatype].dimension
    return datatype if any(unit.dimension == datatype for unit in units().values()) else None
