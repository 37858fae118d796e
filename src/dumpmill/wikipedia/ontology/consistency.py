"""The type check: whether the ontology rules out the class of a fact's subject or object."""

from collections.abc import Callable, Collection
from functools import cache
from typing import Literal

from dumpmill.wikipedia.ontology.model import Ontology

Fault = Literal["domain", "range"]


class TypeCheck:
    def __init__(self, ontology: Ontology, classes_of: Callable[[str], Collection[str] | None]) -> None:
        self._ontology, self._classes_of = ontology, classes_of
        self._disjoint = cache(ontology.disjoint)

    def faults(self, subject: str, predicate: str, term: str) -> list[Fault]:
        if not (known := self._ontology.properties.get(predicate)):
            return []
        ends: dict[Fault, tuple[str, str]] = {"domain": (subject, known.domain), "range": (term, known.range)}
        return [fault for fault, (resource, bound) in ends.items() if self._rules_out(resource, bound)]

    def _rules_out(self, resource: str, bound: str) -> bool:
        """With several classes, one that fits is enough."""
        if not ((disjoint := self._disjoint(bound)) and (classes := self._classes_of(resource))):
            return False
        lineages = map(self._ontology.related, classes)
        return all(bound not in related and not disjoint.isdisjoint(related) for related in lineages)
