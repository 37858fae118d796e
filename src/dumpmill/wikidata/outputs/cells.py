"""A subset's rows, with ids where other entities' labels belong, and the labels that a shard can supply."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dumpmill.config.wikidata import Ranks
from dumpmill.wikidata.outputs.column_names import Column
from dumpmill.wikidata.selection.matching import Claims
from dumpmill.wikidata.selection.values import shown_values
from dumpmill.wikidata.shredding.batch import Batch, positions
from dumpmill.wikidata.shredding.memory import Mask, Numbers
from dumpmill.wikidata.shredding.schema import Role
from dumpmill.wikidata.shredding.text import Text

_TERMS = {"label": (Role.LABEL, Role.LEMMA), "description": (Role.DESCRIPTION,), "aliases": (Role.ALIAS,)}


def cells_of(claims: Claims, lines: Mask, columns: Sequence[Column], ranks: Ranks) -> list[list[Any]]:
    """A list for each column."""
    return [_cells(claims, lines, column, ranks) for column in columns]


def labels_of(batch: Batch, languages: Sequence[str]) -> tuple[Numbers, Text]:
    """The lines that have a label in any of the languages, and each one's best."""
    return _terms(batch, "label", languages)


def _cells(claims: Claims, wanted: Mask, column: Column, ranks: Ranks) -> list[Any]:
    batch = claims.batch
    if column.kind in _TERMS:
        lines, values = _terms(batch, column.kind, column.languages)
    elif column.site:
        rows = np.flatnonzero(batch.sitelinks.key.equals(column.site.encode()))
        lines, values = batch.entity_line[batch.sitelinks.parent[rows]], batch.sitelinks["title"][rows]
    elif column.is_list:
        rows = claims.of(column.kind, ranks)
        rows = rows[wanted[batch.statement_line[rows]]]
        lines, values = batch.statement_line[rows], shown_values(batch, batch.main_snaks[rows])
    else:
        lines = np.arange(len(batch))
        values = batch.types if column.kind == "type" else batch.entities[column.kind][batch.tops]
    kept = wanted[lines] & values.present
    cells: list[Any] = [[] if column.is_list else None for _ in range(wanted.sum())]
    for row, value in zip((np.cumsum(wanted) - 1)[lines[kept]].tolist(), values[kept].strings(), strict=True):
        if column.is_list:
            cells[row].append(value)
        else:
            cells[row] = value
    return cells


def _terms(batch: Batch, kind: str, languages: Sequence[str]) -> tuple[Numbers, Text]:
    """Each line's terms in the first language in which it has any."""
    terms, done, found = batch.terms, np.zeros(len(batch), np.bool_), []
    rows = np.flatnonzero(np.isin(terms.role, _TERMS[kind]))
    lines, keys = batch.entity_line[terms.parent[rows]], terms.key[rows]
    for language in languages:
        found.append(np.flatnonzero(keys.equals(language.encode()) & ~done[lines]))
        done[lines[found[-1]]] = True
    # A word has no translation to fall back on, so a lexeme's first lemma will do.
    lemmas = np.flatnonzero((terms.role[rows] == Role.LEMMA) & ~done[lines])
    chosen = np.sort(np.concatenate([*found, lemmas[positions(lines[lemmas]) == 0]]))
    return lines[chosen], terms["value"][rows[chosen]]
