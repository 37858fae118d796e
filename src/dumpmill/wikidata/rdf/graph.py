"""Triples made a column at a time, and written entity by entity."""

import numpy as np

from dumpmill.rdf.terms import literal
from dumpmill.wikidata.rdf.names import language_tag
from dumpmill.wikidata.shredding.memory import Bytes, Mask, Numbers
from dumpmill.wikidata.shredding.text import Piece, Text, interleave

Term = str | Piece | tuple[Piece, ...]
"""A constant, or pieces of which some differ from row to row."""


class Graph:
    """Each row has a slot, and slots are written in order."""

    def __init__(self) -> None:
        self._templates: list[tuple[Numbers, list[Piece]]] = []

    def add(self, slots: Numbers, subject: Term, *pairs: tuple[Term, Term], only: Mask | None = None) -> None:
        """For each row, a triple with each predicate and object."""
        terms = [term for predicate, value in pairs for term in (subject, b" ", predicate, b" ", value, b" .\n")]
        self.add_text(slots, *terms, only=only)

    def add_text(self, slots: Numbers, *terms: Term, only: Mask | None = None) -> None:
        rows = None if only is None or only.all() else np.flatnonzero(only)
        if not len(slots if rows is None else rows):
            return
        pieces: list[Piece] = []
        for piece in (piece for term in terms for piece in (term if isinstance(term, tuple) else [term])):
            if isinstance(piece, Text):
                pieces.append(piece if rows is None else piece[rows])
                continue
            constant = piece.encode() if isinstance(piece, str) else piece
            if pieces and isinstance(last := pieces[-1], bytes):
                pieces[-1] = last + constant
            else:
                pieces.append(constant)
        self._templates.append((slots if rows is None else slots[rows], pieces))

    def render(self) -> Bytes:
        return interleave(self._templates) if self._templates else np.empty(0, np.uint8)


def string(text: Text) -> tuple[Piece, ...]:
    escaped = text.mended(text.may_need_escapes, lambda value: literal(value.decode())[1:-1].encode())
    return b'"', escaped, b'"'


def tagged(text: Text, languages: Text) -> tuple[Piece, ...]:
    return *string(text), b"@", languages.map(language_tag)
