"""Some lines of a dump as tables of rows, each of which knows its parent."""

import re
from collections.abc import Sequence
from enum import IntEnum
from functools import cached_property

import numpy as np
import orjson

from dumpmill.wikidata.shredding import parser
from dumpmill.wikidata.shredding.grammar import entity_grammar
from dumpmill.wikidata.shredding.memory import Bytes, Mask, Numbers, address_of, allocate
from dumpmill.wikidata.shredding.schema import Role
from dumpmill.wikidata.shredding.text import Text, concatenate, flags, numerals

NOT_IN_ID = flags(bytes([byte]) for byte in range(256) if not re.match(rb"[\w-]", bytes([byte])))
_LETTERS = {b"item": b"Q", b"property": b"P", b"lexeme": b"L"}


class Value(IntEnum):
    """What a snak holds."""

    NONE = 0
    ENTITY = 1
    STRING = 2
    TEXT = 3
    TIME = 4
    QUANTITY = 5
    COORDINATE = 6
    OTHER = 7


class Rows:
    """One of the schema's tables. Indexing by a key of the JSON gives a column."""

    def __init__(self, name: str, buffer: Bytes, notes: dict[str, Numbers]) -> None:
        self._name, self._buffer, self._notes = name, buffer, notes
        self._columns: dict[str, Text] = {}
        self.parent: Numbers = notes[name][:, parser.PARENT].astype(np.int64)
        self.role = notes[name][:, parser.MARK]

    def __len__(self) -> int:
        return len(self.parent)

    def __getitem__(self, key: str) -> Text:
        if key not in self._columns:
            rows, values = self.listed(key)
            self._columns[key] = Text.absent(len(self))
            self._columns[key][rows] = values
        return self._columns[key]

    def listed(self, key: str) -> tuple[Numbers, Text]:
        """All values of a key, in order, with their rows."""
        notes = self._notes[f"{self._name}.{key}"]
        return notes[:, parser.PARENT].astype(np.int64), self._text(notes)

    def has(self, key: str, kinds: int = -1) -> Mask:
        notes, found = self._notes[f"{self._name}.{key}"], np.zeros(len(self), np.bool_)
        found[notes[:, parser.PARENT]] = notes[:, parser.MARK] & kinds != 0
        return found

    @cached_property
    def key(self) -> Text:
        """Of the map that a row is in: a language, a property or a site."""
        return self._text(self._notes[self._name])

    def _text(self, notes: Numbers) -> Text:
        starts = notes[:, parser.START].astype(np.int64)
        return Text(address_of(self._buffer) + starts, notes[:, parser.END] - starts, self._buffer)


class Batch:
    """Forms and senses are rows of `entities` too. A `…_line` array gives the line of each row of a table."""

    def __init__(self, buffer: Bytes, size: int, spans: Numbers) -> None:
        self.outcomes, notes = entity_grammar().parse(buffer, size, spans)
        self.lines = Text(address_of(buffer) + spans[:, 0], spans[:, 1] - spans[:, 0], buffer)
        self.entities, self.terms, self.statements, self.references, self.snaks, self.sitelinks = (
            Rows(name, buffer, notes)
            for name in ("entities", "terms", "statements", "references", "snaks", "sitelinks")
        )

    @classmethod
    def parse(cls, buffer: Bytes, size: int, spans: Numbers) -> tuple["Batch", dict[int, str]]:
        """The lines that are sound entities, and why each other one is not. The buffer is twice its text's size."""
        kept = np.arange(len(spans))
        faults: dict[int, str] = {}
        while found := (batch := cls(buffer, size, spans[kept]))._faults():
            faults |= {int(kept[line]): cause for line, cause in found.items()}
            kept = np.delete(kept, list(found))
        return batch, faults

    @classmethod
    def of(cls, lines: Sequence[bytes]) -> "Batch":
        """Of lines that are known to be sound."""
        return cls(*laid_out(lines))

    def __len__(self) -> int:
        return len(self.lines)

    def _faults(self) -> dict[int, str]:
        broken = np.flatnonzero(self.outcomes >= parser.NOT_JSON)
        if len(broken):
            return dict(zip(broken.tolist(), map(_why_broken, self.lines[broken].values()), strict=True))
        ids = self.entities["id"]
        mains = np.bincount(self.snaks.parent[self.snaks.role == Role.MAIN], minlength=len(self.statements))
        lines = {
            "a term has no text": self.entity_line[self.terms.parent[~self.terms.has("value")]],
            "a sitelink has no title": self.entity_line[self.sitelinks.parent[~self.sitelinks.has("title")]],
            "a statement has no main snak": self.statement_line[mains != 1],
            "it has no valid id": np.concatenate(
                [
                    self.entity_line[(ids.lengths < 1) | ids.has_any(NOT_IN_ID)],
                    np.flatnonzero(np.bincount(self.entity_line, minlength=len(self)) == 0),
                ]
            ),
        }
        return {line: cause for cause, found in lines.items() for line in found.tolist()}

    @cached_property
    def tops(self) -> Numbers:
        """Each line's row of `entities`."""
        return np.flatnonzero(self.entities.role == Role.TOP)

    @cached_property
    def ids(self) -> Text:
        return self.entities["id"][self.tops]

    @cached_property
    def types(self) -> Text:
        """Of each line; a tool may have left it to the id's letter."""
        types = self.entities["type"][self.tops]
        if (lacking := ~types.present).any():
            names = {letter: name for name, letter in _LETTERS.items()}
            types[lacking] = self.ids[lacking].map(lambda id: names.get(id[:1]))
        return types

    @cached_property
    def entity_line(self) -> Numbers:
        parents = self.entities.parent
        return np.where(self.entities.role == Role.TOP, parents, parents.take(parents, mode="clip"))

    @cached_property
    def statement_line(self) -> Numbers:
        return self.entity_line[self.statements.parent]

    @cached_property
    def snak_line(self) -> Numbers:
        return self.statement_line[self.snak_statement]

    @cached_property
    def snak_statement(self) -> Numbers:
        statements, cited = self.snaks.parent.copy(), self.snaks.role == Role.REFERENCE
        statements[cited] = self.references.parent[statements[cited]]
        return statements

    @cached_property
    def main_snaks(self) -> Numbers:
        """Each statement's row of `snaks`."""
        return np.flatnonzero(self.snaks.role == Role.MAIN)

    @cached_property
    def statement_ids(self) -> Text:
        """A statement that has none is named after its place."""
        ids = self.statements["id"]
        if (lacking := ~ids.present).any():
            owners, ids = self.statements.parent, ids.only(ids.present)
            ids[lacking] = concatenate(self.entities["id"][owners], b"$", numerals(positions(owners)))[lacking]
        return ids

    @cached_property
    def deprecated(self) -> Mask:
        return self.statements["rank"].equals(b"deprecated")

    @cached_property
    def preferred(self) -> Mask:
        return self.statements["rank"].equals(b"preferred")

    @cached_property
    def best(self) -> Mask:
        """The truthy statements: those of the best rank that their property has, unless that is deprecated."""
        groups = self.statements.key.first_rows(self.statements.parent)
        outranked = np.zeros(len(groups), np.bool_)
        outranked[groups[self.preferred]] = True
        return self.preferred | ~(outranked[groups] | self.deprecated)

    @cached_property
    def value_entities(self) -> Text:
        """The entity that each snak holds. Old dumps give only its type and number."""
        snaks = self.snaks
        typed = snaks["type"].equals(b"wikibase-entityid")
        ids = snaks["id"].only(typed)
        old = np.flatnonzero(typed & ~ids.present & snaks.has("numeric-id"))
        if len(old):
            letters = snaks["entity-type"][old].map(_LETTERS.get)
            ids[old] = concatenate(letters, snaks["numeric-id"][old]).only(letters.present)
        return ids

    @cached_property
    def value_kinds(self) -> Numbers:
        """Each snak's `Value`."""
        snaks = self.snaks
        kinds = np.where(snaks.has("value"), Value.OTHER, Value.NONE)
        kinds[self.value_entities.present] = Value.ENTITY
        for kind, name, whole in (
            (Value.STRING, b"string", snaks.has("value", parser.STRING)),
            (Value.TEXT, b"monolingualtext", snaks.has("text") & snaks.has("language")),
            (
                Value.TIME,
                b"time",
                snaks.has("time") & snaks.has("precision", parser.INTEGER) & snaks.has("calendarmodel"),
            ),
            (Value.QUANTITY, b"quantity", snaks.has("amount") & snaks.has("unit")),
            (Value.COORDINATE, b"globecoordinate", snaks.has("latitude") & snaks.has("longitude")),
        ):
            kinds[whole & snaks["type"].equals(name)] = kind
        return kinds


def laid_out(lines: Sequence[bytes]) -> tuple[Bytes, int, Numbers]:
    """A buffer for the parser, the size of its text, and each line's start and end."""
    text = b"\n".join([*lines, b""])
    buffer, lengths = allocate(2 * len(text)), np.array([len(line) for line in lines], np.int64)
    buffer.data[: len(text)] = text
    ends = np.cumsum(lengths + 1) - 1
    return buffer, len(text), np.column_stack([ends - lengths, ends])


def positions(groups: Numbers) -> Numbers:
    """Each row's place, from 0, in its run of equal groups."""
    rows = np.arange(len(groups))
    starts = rows.copy()
    starts[1:][groups[1:] == groups[:-1]] = 0
    return rows - np.maximum.accumulate(starts)


def _why_broken(line: bytes) -> str:
    try:
        orjson.loads(line)
    except orjson.JSONDecodeError as error:
        return f"it is not valid JSON ({error.msg}, at character {error.pos + 1:,} of the line)"
    return "it is JSON, but is not laid out like an entity"
