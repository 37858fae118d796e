"""A schema as the tables that the parser follows."""

import random
from functools import cache

import numpy as np

from dumpmill.wikidata.shredding import parser
from dumpmill.wikidata.shredding.memory import SLACK, Bytes, Numbers, address_of
from dumpmill.wikidata.shredding.schema import ENTITY, Node
from dumpmill.wikidata.shredding.tokens import signature

_SPARE_NOTES = 2000  # few, since every batch gets all the room that any has needed


class Grammar:
    def __init__(self, root: Node) -> None:
        nodes = [Node(0), root]
        for node in nodes:
            nodes += [
                child for child in dict.fromkeys([node.member, *node.fields.values()]) if child and child not in nodes
            ]
        self._lists = list(dict.fromkeys(node.noted_in for node in nodes if node.noted_in))
        self._nodes = np.array([self._describe(node, nodes) for node in nodes], np.int64)
        signatures = {key: signature_of(key) for node in nodes for key in node.fields}
        self._multiplier, slots = _perfect_hash(signatures)
        self._signatures = np.zeros(1 << parser.SLOT_BITS, np.int64)
        self._signatures[list(slots.values())] = list(signatures.values())
        self._children = np.full((len(nodes), 1 << parser.SLOT_BITS), -1, np.int16)
        for index, node in enumerate(nodes):
            for place, (key, child) in enumerate(node.fields.items()):
                self._children[index, slots[key]] = nodes.index(child) | place << parser.NODE_BITS
        self._room = np.ones(len(self._lists), np.int64)

    def _describe(self, node: Node, nodes: list[Node]) -> list[int]:
        listed = self._lists.index(node.noted_in) if node.noted_in else -1
        member = nodes.index(node.member) if node.member else parser.BY_KEY if node.fields else parser.IGNORED
        return [node.kinds, listed, node.role or 0, member, node.role is not None, node.by_property]

    def parse(self, buffer: Bytes, size: int, spans: Numbers) -> tuple[Numbers, dict[str, Numbers]]:
        """What became of each line, and the notes by list. The buffer is twice the size of its text."""
        base, lines = address_of(buffer), np.column_stack([spans, np.zeros(len(spans), np.int64)])
        tables = self._nodes, self._children, self._signatures, self._multiplier
        stack = np.empty((parser.MAX_DEPTH, parser.STACK_FIELDS), np.int64)
        while True:
            bounds, counts = np.concatenate([[0], np.cumsum(self._room)]), np.zeros(len(self._lists), np.int64)
            notes = np.empty((bounds[-1], 4), np.int32)
            parser.parse(base, base + size, lines, *tables, notes, bounds, counts, stack)
            if (counts <= np.diff(bounds)).all():
                break
            self._room = np.maximum(self._room, counts + counts // 4 + _SPARE_NOTES)
        places = zip(self._lists, bounds.tolist(), counts.tolist(), strict=False)
        return lines[:, 2], {name: notes[start : start + count] for name, start, count in places}


@cache
def entity_grammar() -> Grammar:
    return Grammar(ENTITY)


def signature_of(key: str) -> int:
    buffer = np.frombuffer(key.encode() + bytes(SLACK), np.uint8)
    return signature(address_of(buffer), len(key))


def _perfect_hash(signatures: dict[str, int]) -> tuple[int, dict[str, int]]:
    chance = random.Random(0)
    while True:
        multiplier = chance.getrandbits(63) | 1
        slots = {key: word * multiplier % 2**64 >> 64 - parser.SLOT_BITS for key, word in signatures.items()}
        if len(set(slots.values())) == len(slots):
            return multiplier, slots
