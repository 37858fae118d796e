"""A subset as a worker sees it: which lines of a batch belong, and in what form."""

import numpy as np

from dumpmill.config.wikidata import Subset
from dumpmill.wikidata.selection.ids import IdSet, distinct
from dumpmill.wikidata.selection.matching import Claims, Clues, Matcher, either
from dumpmill.wikidata.selection.trimming import trimmer_for, trimmer_for_referenced
from dumpmill.wikidata.shredding.batch import Batch
from dumpmill.wikidata.shredding.memory import Mask, Numbers


class Selection:
    def __init__(self, subset: Subset, matcher: Matcher) -> None:
        self._subset, self.matcher = subset, matcher
        self._trimmers = (trimmer_for(subset), trimmer_for_referenced(subset)) if self.trims else ()
        self.referenced = IdSet()

    @property
    def trims(self) -> bool:
        return self._subset.is_trimmed or self._subset.referenced == "labels"

    @property
    def clues(self) -> Clues:
        return either([self.matcher.clues, [self.referenced]])

    def choose(self, claims: Claims) -> tuple[Mask, Mask]:
        """The lines that match, and the others that are referred to."""
        members = self.matcher.matches(claims)
        return members, self.referenced.holds(claims.ids) & ~members

    def trimmed(self, batch: Batch, members: Mask, added: Mask) -> Batch:
        if not self.trims and (members | added).all():
            return batch
        lines = batch.lines.only(members | added)
        for trimmer, chosen in zip(self._trimmers, (members, added), strict=False):
            lines[chosen] = trimmer.prune(lines[chosen])
        return Batch.of(lines[lines.present])

    def mentions(self, claims: Claims) -> Numbers:
        """The ids that what is kept of the members refers to, and those that the added entities do."""
        batch, (members, added) = claims.batch, self.choose(claims)
        if not self._subset.is_trimmed:
            return _mentions(batch, members | added)
        kept = self.trimmed(batch, members, np.zeros_like(added))
        return np.concatenate([_mentions(kept, np.ones(len(kept), np.bool_)), _mentions(batch, added)])


def _mentions(batch: Batch, lines: Mask) -> Numbers:
    """Values, properties and units, and a lexeme's language, category and features. A form stands for its lexeme."""
    snaks, entities, rows = batch.snaks, batch.entities, lines[batch.snak_line]
    values = batch.value_entities[rows]
    columns = [
        values.mended(values.present & (values.id_codes() == 0), lambda id: id.partition(b"-")[0]),
        snaks.key[rows],
        snaks["unit"][rows].map(lambda unit: unit.rpartition(b"/")[2]),
    ]
    for owners, items in map(entities.listed, ("language", "lexicalCategory", "features")):
        columns.append(items[lines[batch.entity_line[owners]]])
    return distinct(np.concatenate([column.id_codes() for column in columns]))
