"""What the mappings made of a page, template by template and line by line."""

from collections.abc import Mapping
from itertools import groupby
from operator import attrgetter

from dumpmill.api.extraction import Explanation
from dumpmill.cli.page.listing import Screen
from dumpmill.wikipedia.lookup.derived import Fate, Triple
from dumpmill.wikipedia.ontology.explanation import MappedTemplate, MappedValue, UnusedArgument
from dumpmill.wikipedia.ontology.kinds import Mappings

_LONGEST_VALUE = 90
_INDENT = " " * 9


def show_mappings(screen: Screen, explanation: Explanation, mappings: Mappings | None) -> None:
    screen.line()
    if mappings is None:
        screen.line("None of these datasets uses the mappings; add --dataset MappingExtractor to see what they do.")
        return
    screen.line(("What the mappings made of each line", "bold"))
    if not mappings:
        screen.line("This language has no mappings.")
    elif not (explanation.mapped or explanation.unmapped):
        screen.line("The page has no infobox, and no other template with a mapping.")
    for template in explanation.mapped:
        _show_template(screen, template, explanation.fates)
    if explanation.unmapped:
        screen.line()
        screen.line(("Templates that gave no mapped fact", "bold"))
    for line, name, cause in explanation.unmapped:
        screen.line(_number(line), f"{{{{{name}}}}}: ", (cause, "yellow"))


def _show_template(screen: Screen, template: MappedTemplate, fates: Mapping[Triple, Fate]) -> None:
    name = f"{{{{{template.name}}}}}" if template.name else "A row of a table"
    by = f"the mapping {template.mapping}" if template.name else "a TableMapping"
    screen.line()
    screen.line(
        _number(template.line),
        (name, "bold"),
        f" gives {screen.short(template.subject)} the class ",
        (screen.short(template.to_class), "cyan"),
        (f", by {by}" + (f", since {template.case}" if template.case else ""), "dim"),
    )
    for problem in template.problems:
        screen.line(_INDENT, (f"! In the mapping, {problem}", "red"))
    for (line, kind, arguments), values in groupby(template.values, attrgetter("line", "kind", "arguments")):
        written = " | ".join(f"{name} = {_cut(text)}" for name, text in arguments.items())
        screen.line(_number(line), written and f"{written}  ", (f"({kind})", "dim"))
        for value in values:
            _show_value(screen, value, template.subject, fates)
    if template.unused:
        screen.line(" " * 7, ("Arguments that no mapping uses:", "yellow"))
    for argument in template.unused:
        _show_unused(screen, argument)


def _show_value(screen: Screen, value: MappedValue, owner: str, fates: Mapping[Triple, Fate]) -> None:
    for subject, predicate, term in value.triples:
        node = "" if subject == owner else f"{screen.short(subject)} "
        screen.line(_INDENT, ("+ ", "green"), node, (screen.short(predicate), "cyan"), " ", screen.short(term))
        target, faults = fates.get((subject, predicate, term), (term, []))
        if target != term:
            screen.line(_INDENT, (f"  That is a redirect, so mappingbased-objects has {screen.short(target)}.", "dim"))
        for fault in faults:
            whose = "subject" if fault == "domain" else "object"
            cause = f"  The {whose}'s class is ruled out, so it goes to mappingbased-objects-disjoint-{fault}."
            screen.line(_INDENT, (cause, "yellow"))
    wanted = " or ".join(map(screen.short, value.properties)) or "point"
    verdict, colour = (f"not all of {wanted}", "yellow") if value.triples else (f"no {wanted}", "red")
    for cause in value.refusals:
        screen.line(_INDENT, (f"- {verdict}: {cause}", colour))


def _show_unused(screen: Screen, argument: UnusedArgument) -> None:
    hint = f"  The mapping reads {argument.resembles}." if argument.resembles else ""
    screen.line(_number(argument.line), "  ", argument.name, (f" = {_cut(argument.value)}", "dim"), (hint, "yellow"))


def _number(line: int) -> tuple[str, str]:
    return f"{line:>5}  ", "dim"


def _cut(text: str) -> str:
    return text if len(text) <= _LONGEST_VALUE else text[: _LONGEST_VALUE - 1] + "…"
