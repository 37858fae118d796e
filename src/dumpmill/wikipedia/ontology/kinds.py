"""The kinds of mappings, as plain data. A `parameter` is the name of one of the mapped template's arguments."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from dumpmill.wikipedia.ontology.model import Class, Property


class PropertyMapping(NamedTuple):
    parameter: str
    property: Property
    unit: str | None = None
    """The unit of a number that is written without one."""
    factor: float = 1
    select: str | None = None
    prefix: str = ""
    suffix: str = ""
    transform: str | None = None
    language: str | None = None


class ConstantMapping(NamedTuple):
    property: Property
    term: str


class DateIntervalMapping(NamedTuple):
    parameter: str
    start: Property
    end: Property


class CombineDateMapping(NamedTuple):
    parts: tuple[tuple[str, str], ...]
    """Parameters, each with the datatype of the part that it holds."""
    property: Property


class CalculateMapping(NamedTuple):
    terms: tuple[PropertyMapping, PropertyMapping]


class CoordinatesMapping(NamedTuple):
    property: Property | None
    """Leads to a node that has the point. Without it, the subject has the point."""
    whole: str | None
    axes: tuple[tuple[tuple[str, ...], tuple[str, ...]], ...]
    """Each way to give latitude and longitude: in one parameter each, or in degrees, minutes, seconds and side."""


class IntermediateNodeMapping(NamedTuple):
    node_class: Class
    property: Property
    mappings: tuple["ValueMapping", ...]
    parameters: frozenset[str]
    """Those that call for the node."""


ValueMapping = (
    PropertyMapping
    | ConstantMapping
    | DateIntervalMapping
    | CombineDateMapping
    | CalculateMapping
    | CoordinatesMapping
    | IntermediateNodeMapping
)


def parameters_of(mapping: ValueMapping) -> list[str]:
    """All that it reads."""
    match mapping:
        case PropertyMapping() | DateIntervalMapping():
            return [mapping.parameter]
        case CombineDateMapping():
            return [parameter for parameter, _ in mapping.parts]
        case CalculateMapping():
            return [term.parameter for term in mapping.terms]
        case CoordinatesMapping():
            names = (name for axes in mapping.axes for axis in axes for name in axis)
            return [name for name in (mapping.whole, *names) if name]
        case IntermediateNodeMapping():
            return [name for inner in mapping.mappings for name in parameters_of(inner)]
    return []


class TemplateMapping(NamedTuple):
    to_class: Class
    corresponding_class: Class | None
    corresponding_property: Property | None
    mappings: tuple[ValueMapping, ...]


class Condition(NamedTuple):
    page: str
    """The name of the mapping that it is a case of."""
    operator: str
    parameter: str
    value: str
    mapping: TemplateMapping
    """With the conditional mapping's defaults at its end."""


class TableMapping(NamedTuple):
    keywords: tuple[tuple[str, ...], ...]
    """The table's header holds a word of each group."""
    columns: tuple[tuple[str, ...], ...]
    """For each column, the names that it may have. `power&kw` asks for both words, in that order."""
    row: TemplateMapping


class Problem(NamedTuple):
    template: str
    place: str
    sentence: str

    def __str__(self) -> str:
        return f"{self.place}, {self.sentence}"


@dataclass(frozen=True)
class Mappings:
    """A language's mappings. `Mappings()` is that of a language without any."""

    templates: Mapping[str, tuple[Condition, ...]] = field(default_factory=dict)
    """By template name. The first case that holds applies; a plain template mapping is one case that always does."""
    tables: list[TableMapping] = field(default_factory=list)
    problems: list[Problem] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.tables) or next(iter(self.templates), None) is not None
