"""A schema as the tables that the parser follows."""

import mmap
import random
from functools import cache

import numpy as np

from dumpmill.wikidata.shredding import parser
from dumpmill.wikidata.shredding.memory import SLACK, Bytes, Numbers, address_of
from dumpmill.wikidata.shredding.schema import ENTITY, Node

_BYTES_PER_NOTE = 100  # in the fullest list of a usual dump, it is three times that


class Grammar:
    def __init__(self, root: Node) -> None:
        nodes = [Node(0), root]
        for node in nodes:
            nodes += [
                child for child in dict.fromkeys([node.member, *node.fields.values()]) if child and child not in nodes
            ]
        self._lists = list(dict.fromkeys(node.noted_in for node in nodes if node.noted_in))
        self._nodes = np.array([self._describe(node, nodes) for node in nodes], np.int64)
        signatures = {key: _signature(key) for node in nodes for key in node.fields}
        self._multiplier, slots = _perfect_hash(signatures)
        self._signatures = np.zeros(1 << parser.SLOT_BITS, np.int64)
        self._signatures[list(slots.values())] = list(signatures.values())
        self._children = np.full((len(nodes), 1 << parser.SLOT_BITS), -1, np.int16)
        for index, node in enumerate(nodes):
            for key, child in node.fields.items():
                self._children[index, slots[key]] = nodes.index(child)
        self._notes: Numbers = np.empty((len(self._lists), 0, 4), np.int32)

    def _describe(self, node: Node, nodes: list[Node]) -> list[int]:
        listed = self._lists.index(node.noted_in) if node.noted_in else -1
        member = nodes.index(node.member) if node.member else parser.BY_KEY if node.fields else parser.IGNORED
        return [node.kinds, listed, node.role or 0, member, node.role is not None, node.by_property]

    def parse(self, buffer: Bytes, size: int, spans: Numbers) -> tuple[Numbers, dict[str, Numbers]]:
        """What became of each line, and the notes by list. The buffer is twice the size of its text."""
        base, room = address_of(buffer), size // _BYTES_PER_NOTE
        while True:
            if self._notes.shape[1] < room:
                # Most lists stay nearly empty, and NumPy would give each a huge page, which the system has to zero.
                pages = mmap.mmap(-1, len(self._lists) * (2 * room + 17) * 16, mmap.MAP_PRIVATE)
                self._notes = np.frombuffer(pages, np.int32).reshape(len(self._lists), -1, 4)
            lines = np.column_stack([spans, np.zeros(len(spans), np.int64)])
            counts, stack = np.zeros(len(self._lists), np.int64), np.empty((parser.MAX_DEPTH, 6), np.int64)
            tables = self._nodes, self._children, self._signatures, self._multiplier
            if parser.parse(base, base + size, lines, *tables, self._notes, counts, stack):
                return lines[:, 2], {name: self._notes[at, : counts[at]].copy() for at, name in enumerate(self._lists)}
            room = self._notes.shape[1] + 1


@cache
def entity_grammar() -> Grammar:
    return Grammar(ENTITY)


def _signature(key: str) -> int:
    buffer = np.frombuffer(key.encode() + bytes(SLACK), np.uint8)
    return parser.signature(address_of(buffer), len(key))


def _perfect_hash(signatures: dict[str, int]) -> tuple[int, dict[str, int]]:
    chance = random.Random(0)
    while True:
        multiplier = chance.getrandbits(63) | 1
        slots = {key: word * multiplier % 2**64 >> 64 - parser.SLOT_BITS for key, word in signatures.items()}
        if len(set(slots.values())) == len(slots):
            return multiplier, slots
