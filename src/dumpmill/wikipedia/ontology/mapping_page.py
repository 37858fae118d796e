"""Reads one page of a mapping file. A broken mapping is left out and named, and the rest of its page stays."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from dumpmill.rdf.terms import address, literal
from dumpmill.wikipedia import sites
from dumpmill.wikipedia.ontology import kinds
from dumpmill.wikipedia.ontology.datatypes import DATES, LARGEST, NUMBERS, constant, is_readable
from dumpmill.wikipedia.ontology.kinds import (
    Condition,
    Problem,
    PropertyMapping,
    TemplateMapping,
    ValueMapping,
)
from dumpmill.wikipedia.ontology.model import Class, Ontology, Property, term
from dumpmill.wikipedia.render.plain import characters
from dumpmill.wikipedia.site import wikipedia_site
from dumpmill.wikipedia.titles import Titles
from dumpmill.wikipedia.values.units import dimension_of, unit_named
from dumpmill.wikipedia.wikitext.hidden import decode_entities
from dumpmill.wikipedia.wikitext.templates import Template, parse_templates

T = TypeVar("T")
Arguments = dict[str, str]

_LANGUAGE_TAG = re.compile(r"[a-z]{2,3}(?:-[a-z]{4})?(?:-[a-z]{2})?", re.IGNORECASE | re.ASCII)
_MAX_DEPTH = 100  # real mappings have three levels
_OUTER = frozenset({"TemplateMapping", "ConditionalMapping", "TableMapping"})
_OUTER_START = re.compile(rf"\{{\s*+(?:{'|'.join(sorted(_OUTER))})\b")
_OF_ONE_PARAMETER = frozenset({"PropertyMapping", "DateIntervalMapping", "Condition"})
_ANGLE_PARTS = ("Degrees", "Minutes", "Seconds", "Direction")


class _Broken(Exception):
    """Says what is wrong with a mapping."""


class MappingPage:
    """Builds the mappings of one page."""

    def __init__(self, ontology: Ontology, titles: Titles, name: str, place: str, problems: list[Problem]) -> None:
        self._ontology, self._titles, self._problems = ontology, titles, problems
        self._name, self._place = name, place
        self._depth = 0

    def read(self, text: str, tables: list[kinds.TableMapping]) -> tuple[Condition, ...]:
        """The cases of its first template mapping. Its table mappings are added to `tables`."""
        found = list(self.each(text, {"TemplateMapping": self.always, "ConditionalMapping": self.conditional}))
        tables.extend(self.each(text, {"TableMapping": self.table}))
        self._report_strays(text)
        return found[0] if found else ()

    def _report_strays(self, text: str) -> None:
        """One pair of braces too few or too many sets the inner mappings free."""
        heads = [head for call in parse_templates(text) if (head := call.head.strip()).lower().endswith("mapping")]
        if _OUTER_START.search(text) and not _OUTER.intersection(heads):
            self.report("the mapping", "its braces do not close")
            return
        for head in dict.fromkeys(head for head in heads if head not in _OUTER):
            self.report(f"each {head} at the top of the page", "it is no TemplateMapping and stands in none")
        if heads.count("TemplateMapping") + heads.count("ConditionalMapping") > 1:
            self.report("the second mapping", "a page maps one template")

    def report(self, what: str, cause: object) -> None:
        sentence = " ".join(f"{what} is left out, because {cause}.".split())
        self._problems.append(Problem(self._name, self._place, sentence))

    def each(self, text: str, builders: dict[str, Callable[[Arguments], T]], only: bool = False) -> Iterator[T]:
        """What the calls in the text build. With `only`, a call of anything else is a problem."""
        calls = parse_templates(text)
        names = list(map(_name_of, calls))
        totals, seen = Counter(names), Counter[str]()
        for call, name in zip(calls, names, strict=True):
            kind = call.head.strip()
            seen[name] += 1
            try:
                if kind in builders:
                    yield builders[kind](call.arguments)
                elif only:
                    raise _Broken("there is no such kind of mapping here")
            except _Broken as cause:
                self.report(f"{name} (number {seen[name]} of {totals[name]})" if totals[name] > 1 else name, cause)

    def always(self, arguments: Arguments) -> tuple[Condition, ...]:
        return (Condition(self._name, "otherwise", "", "", self._template(arguments)),)

    def conditional(self, arguments: Arguments) -> tuple[Condition, ...]:
        case = partial(self._condition, self._values(arguments.get("defaultMappings", "")))
        return tuple(self.each(_required(arguments, "cases"), {"Condition": case}, only=True))

    def table(self, arguments: Arguments) -> kinds.TableMapping:
        keywords, columns = (_word_groups(_required(arguments, key)) for key in ("keywords", "header"))
        if not keywords:
            raise _Broken("it has no keywords")
        return kinds.TableMapping(keywords, columns, self._template(arguments))

    def _condition(self, defaults: tuple[ValueMapping, ...], arguments: Arguments) -> Condition:
        operator = _choice(arguments, "operator", "isSet", "equals", "contains", "otherwise") or "otherwise"
        parameter = "" if operator == "otherwise" else _required(arguments, "templateProperty")
        value = _required(arguments, "value") if operator in ("equals", "contains") else ""
        calls = parse_templates(_required(arguments, "mapping"))
        if not calls:
            raise _Broken("it holds no TemplateMapping")
        mapping = self._template(calls[0].arguments)
        value = re.sub(r"\[\[(?:[^\[\]|]*+\|)?|\]\]", "", value).lower()
        return Condition(self._name, operator, parameter, value, mapping._replace(mappings=mapping.mappings + defaults))

    def _template(self, arguments: Arguments) -> TemplateMapping:
        return TemplateMapping(
            self._class(arguments, "mapToClass"),
            self._optional(self._class, arguments, "correspondingClass"),
            self._optional(self._property, arguments, "correspondingProperty"),
            self._values(arguments.get("mappings", "")),
        )

    def _optional(self, read: Callable[[Arguments, str], T], arguments: Arguments, key: str) -> T | None:
        try:
            return read(arguments, key) if arguments.get(key) else None
        except _Broken as cause:
            self.report(f"the {key}", cause)
            return None

    def _values(self, text: str) -> tuple[ValueMapping, ...]:
        if self._depth == _MAX_DEPTH:
            raise _Broken(f"it is nested more than {_MAX_DEPTH} levels deep")
        builders: dict[str, Callable[[Arguments], ValueMapping]] = {
            "PropertyMapping": self._simple,
            "ConstantMapping": self._constant,
            "DateIntervalMapping": self._interval,
            "CombineDateMapping": self._combined_date,
            "CalculateMapping": self._sum,
            "GeocoordinatesMapping": self._coordinates,
            "IntermediateNodeMapping": self._node,
        }
        self._depth += 1
        built = tuple(self.each(text, builders, only=True))
        self._depth -= 1
        return _with_own_parameters(built)

    def _simple(self, arguments: Arguments, number: str = "") -> PropertyMapping:
        target = self._property(arguments, "ontologyProperty")
        if target.datatype and not is_readable(target.datatype):
            raise _Broken(f"values of {target.datatype}, the range of {target.name}, cannot be read")
        return PropertyMapping(
            _required(arguments, f"templateProperty{number}"),
            target,
            self._unit(arguments.get(f"unit{number}", ""), target),
            _factor(arguments.get("factor") or "1"),
            _choice(arguments, "select", "first", "last"),
            decode_entities(arguments.get("prefix", "")),
            decode_entities(arguments.get("suffix", "")),
            _choice(arguments, "transform", "internal", "external"),
            _language(arguments.get("language", "")),
        )

    def _constant(self, arguments: Arguments) -> kinds.ConstantMapping:
        target, value = self._property(arguments, "ontologyProperty"), _required(arguments, "value")
        if target.datatype == "rdf:langString":
            made: str | None = literal(value, self._titles.site.tag)
        elif target.datatype:
            made = constant(value, target.datatype, self._unit(arguments.get("unit", ""), target))
        elif value.startswith(("http://", "https://")):
            made = address(value)
        else:
            title = self._titles.parse(value.strip("[]"))
            made = title.resource if title else None
        if made is None:
            raise _Broken(f"'{value}' is no value of {target.name}")
        return kinds.ConstantMapping(target, made)

    def _interval(self, arguments: Arguments) -> kinds.DateIntervalMapping:
        start, end = (self._date_property(arguments, f"{side}DateOntologyProperty") for side in ("start", "end"))
        return kinds.DateIntervalMapping(_required(arguments, "templateProperty"), start, end)

    def _combined_date(self, arguments: Arguments) -> kinds.CombineDateMapping:
        numbers = "123" if arguments.get("templateProperty3") else "12"
        parts = tuple(
            (_required(arguments, f"templateProperty{n}"), _choice(arguments, f"unit{n}", *DATES) or "xsd:date")
            for n in numbers
        )
        return kinds.CombineDateMapping(parts, self._date_property(arguments, "ontologyProperty"))

    def _sum(self, arguments: Arguments) -> kinds.CalculateMapping:
        _choice(arguments, "operation", "add")
        first, second = self._simple(arguments, "1"), self._simple(arguments, "2")
        datatype = first.property.datatype or ""
        if datatype not in NUMBERS and not dimension_of(datatype):
            raise _Broken(f"{first.property.name} takes {datatype or 'a resource'}, not a number")
        return kinds.CalculateMapping((first, second))

    def _coordinates(self, arguments: Arguments) -> kinds.CoordinatesMapping:
        axes = []
        for parts in (("",), _ANGLE_PARTS):
            north, east = (
                tuple(arguments.get(axis + part, "") for part in parts) for axis in ("latitude", "longitude")
            )
            if north[0] and east[0]:
                axes.append((north, east))
        if not axes and not arguments.get("coordinates"):
            raise _Broken(_lacking_coordinates(arguments))
        target = self._property(arguments, "ontologyProperty") if arguments.get("ontologyProperty") else None
        return kinds.CoordinatesMapping(target, arguments.get("coordinates"), tuple(axes))

    def _node(self, arguments: Arguments) -> kinds.IntermediateNodeMapping:
        node_class, target = self._class(arguments, "nodeClass"), self._property(arguments, "correspondingProperty")
        inner = self._values(arguments.get("mappings", ""))
        deciding = [mapping for mapping in inner if isinstance(mapping, PropertyMapping)] or inner
        parameters = frozenset(name for mapping in deciding for name in kinds.parameters_of(mapping))
        return kinds.IntermediateNodeMapping(node_class, target, inner, parameters)

    def _unit(self, name: str, target: Property) -> str | None:
        """A dimension in the unit's place says no more than the property's range does."""
        wanted, unit = dimension_of(target.datatype or ""), unit_named(name)
        if wanted and unit and unit.dimension != wanted:
            raise _Broken(f"{name} is no unit of {wanted}, the range of {target.name}")
        if wanted and name and not unit and name.lower() != wanted.lower():
            self.report(f"the unit of {target.name}", f"{name!r} is no unit of {wanted}")  # values may name their own
        return unit.name if unit else None

    def _class(self, arguments: Arguments, key: str) -> Class:
        return _look_up(self._ontology.classes, _required(arguments, key), "class")

    def _property(self, arguments: Arguments, key: str) -> Property:
        return _look_up(self._ontology.properties, _required(arguments, key), "property")

    def _date_property(self, arguments: Arguments, key: str) -> Property:
        target = self._property(arguments, key)
        if target.datatype not in DATES:
            raise _Broken(f"{target.name} takes {target.datatype or 'a resource'}, not a date")
        return target


def _name_of(call: Template) -> str:
    """What to search its page for."""
    kind, arguments = call.head.strip(), call.arguments
    if kind in _OF_ONE_PARAMETER and arguments.get("templateProperty"):
        return f"the {kind} of {arguments['templateProperty']}"
    plain = (f"the {kind} with '{key} = {value}'" for key, value in arguments.items() if value and "{{" not in value)
    return f"the {kind}" if kind in _OUTER else next(plain, f"the {kind}")


def _lacking_coordinates(arguments: Arguments) -> str:
    for part in ("", "Degrees"):
        for given, lacking in (("latitude", "longitude"), ("longitude", "latitude")):
            if arguments.get(given + part):
                return f"it has {given}{part} but no {lacking}{part}"
    return "it needs the argument 'coordinates =', or a pair such as 'latitude =' and 'longitude ='"


def _with_own_parameters(mappings: tuple[ValueMapping, ...]) -> tuple[ValueMapping, ...]:
    """A parameter that serves a whole row of nodes, as `type` does for eleven recordings, calls for none of them."""
    nodes = [mapping for mapping in mappings if isinstance(mapping, kinds.IntermediateNodeMapping)]
    uses = Counter(parameter for node in nodes for parameter in node.parameters)
    shared = {parameter for parameter, count in uses.items() if count > 2}
    return tuple(
        mapping._replace(parameters=mapping.parameters - shared or mapping.parameters)
        if isinstance(mapping, kinds.IntermediateNodeMapping)
        else mapping
        for mapping in mappings
    )


def _look_up(known: dict[str, T], name: str, what: str) -> T:
    """As on the wiki, a name's first letter may have either case. Marks of direction come with pasted names."""
    name = characters(name).strip()
    for form in (name, name[:1].swapcase() + name[1:]):
        if (iri := term(form)) and iri in known:
            return known[iri]
    raise _Broken(f"the ontology has no {what} '{name}'")


def _required(arguments: Arguments, key: str) -> str:
    if not arguments.get(key):
        raise _Broken(f"it has no {key}")
    return arguments[key]


def _choice(arguments: Arguments, key: str, *choices: str) -> str | None:
    value = arguments.get(key)
    if value and value not in choices:
        raise _Broken(f"its {key} is {value!r}, not {' or '.join(choices)}")
    return value or None


def _word_groups(text: str) -> tuple[tuple[str, ...], ...]:
    groups = (group.split(",") for group in text.lower().split(";") if group.strip())
    return tuple(tuple(word.strip() for word in group if word.strip()) for group in groups)


def _factor(text: str) -> float:
    try:
        if abs(factor := float(text)) < LARGEST:
            return factor
    except ValueError:
        pass
    raise _Broken(f"its factor {text!r} is no number")


def _language(code: str) -> str | None:
    if code and sites.resolve(code):
        return wikipedia_site(code).tag
    if code and not _LANGUAGE_TAG.fullmatch(code):
        raise _Broken(f"{code!r} is no language")
    return code or None
