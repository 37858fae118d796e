"""Evaluating an expression on a batch, and finding ids of which every match must mention one."""

from collections.abc import Iterable, Mapping
from functools import cached_property

import numpy as np

from dumpmill.config.wikidata import Ranks
from dumpmill.wikidata.selection.expression import (
    AllOf,
    Among,
    AnyOf,
    Claim,
    Closure,
    Expression,
    Not,
    OfType,
    Sitelink,
    id_sets_of,
)
from dumpmill.wikidata.selection.ids import IdSet
from dumpmill.wikidata.selection.values import has_value
from dumpmill.wikidata.shredding.batch import Batch
from dumpmill.wikidata.shredding.memory import Mask, Numbers
from dumpmill.wikidata.shredding.prefilter import Prefilter
from dumpmill.wikidata.shredding.schema import Role
from dumpmill.wikidata.shredding.text import Text

Clues = list[IdSet] | None
"""A line that mentions none of these ids is not wanted. None if any line may be."""

_MOST_CLUES = 4_000_000  # with more, most lines would pass anyway
_PROPERTY_WEIGHT = 10_000  # a property is taken to be on as many entities as so many other ids together


class Claims:
    """What all subsets ask about a batch."""

    def __init__(self, batch: Batch) -> None:
        self.batch = batch
        self._valued: dict[tuple[str, Ranks], tuple[Numbers, Numbers]] = {}

    @cached_property
    def ids(self) -> Numbers:
        return self.batch.ids.id_codes()

    def of(self, property: str, ranks: Ranks) -> Numbers:
        """The statements of a property, other than those of forms and senses."""
        batch = self.batch
        found = np.flatnonzero(batch.statements.key.equals(property.encode()))
        rows: Numbers = found[batch.entities.role[batch.statements.parent[found]] == Role.TOP]
        if ranks == "all":
            return rows
        kept: Mask = batch.best[rows] if ranks == "truthy" else ~batch.deprecated[rows]
        return rows[kept]

    def with_values(self, property: str, ranks: Ranks) -> tuple[Numbers, Numbers]:
        """The same, and the code of the entity that each names."""
        if (property, ranks) not in self._valued:
            rows = self.of(property, ranks)
            self._valued[property, ranks] = rows, self.batch.value_entities[self.batch.main_snaks[rows]].id_codes()
        return self._valued[property, ranks]


class Matcher:
    def __init__(
        self, expression: Expression, ranks: Ranks, closures: Mapping[Closure, IdSet], within: IdSet | None = None
    ) -> None:
        self._expression, self._ranks, self._within = expression, ranks, within
        named = id_sets_of(expression)
        self._sets = {ids: closures[ids] if isinstance(ids, Closure) else IdSet.of(ids) for ids in named}

    def matches(self, claims: Claims) -> Mask:
        """For each line."""
        matched = self._evaluate(self._expression, claims)
        return matched if self._within is None else matched & self._within.holds(claims.ids)

    @property
    def clues(self) -> Clues:
        return [self._within] if self._within is not None else self._clues(self._expression)[1]

    def _evaluate(self, expression: Expression, claims: Claims) -> Mask:
        batch = claims.batch
        matched = np.zeros(len(batch), np.bool_)
        match expression:
            case Not(term):
                return ~self._evaluate(term, claims)
            case AllOf(terms):
                matched[:] = True
                for term in terms:
                    matched &= self._evaluate(term, claims)
            case AnyOf(terms):
                for term in terms:
                    matched |= self._evaluate(term, claims)
            case Among(ids):
                return self._sets[ids].holds(claims.ids)
            case OfType(types):
                return _is_any(batch.types, types)
            case Sitelink(sites):
                links = batch.sitelinks
                matched[batch.entity_line[links.parent[_is_any(links.key, sites)] if sites else links.parent]] = True
            case Claim():
                matched[batch.statement_line[self._statements(expression, claims)]] = True
        return matched

    def _statements(self, claim: Claim, claims: Claims) -> Numbers:
        if not (claim.values or claim.strings):
            return claims.of(claim.property, self._ranks)
        rows, values = claims.with_values(claim.property, self._ranks)
        wanted = self._sets[claim.values].holds(values)
        if claim.strings:
            wanted |= has_value(claims.batch, claims.batch.main_snaks[rows], claim.strings)
        return rows[wanted]

    def _clues(self, expression: Expression) -> tuple[float, Clues]:
        """With a guess at how many lines they let pass."""
        match expression:
            case AllOf(terms):
                return min(map(self._clues, terms), key=lambda found: found[0], default=(np.inf, None))
            case AnyOf(terms):
                found = [self._clues(term) for term in terms]
                return sum(weight for weight, _ in found), either(clues for _, clues in found)
            case Among(ids) | Claim(_, ids, ()) if ids:
                return len(self._sets[ids]), [self._sets[ids]]
            case Claim(property):
                return _PROPERTY_WEIGHT, [IdSet.of([property])]
        return np.inf, None


def either(choices: Iterable[Clues]) -> Clues:
    joined: list[IdSet] = []
    for clues in choices:
        if clues is None:
            return None
        joined += clues
    return joined


def prefilter_for(clues: Clues) -> Prefilter | None:
    if clues is None or (count := sum(map(len, clues))) > _MOST_CLUES:
        return None
    return Prefilter((codes for ids in clues for codes in ids), count)


def _is_any(column: Text, values: Iterable[str]) -> Mask:
    found: Mask = np.logical_or.reduce([column.equals(value.encode()) for value in values])
    return found
