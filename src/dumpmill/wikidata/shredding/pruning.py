"""Taking keys out of sound entities, and copying the rest as it is written."""

from collections.abc import Collection, Mapping

import numpy as np

from dumpmill.compiling import helper, kernel
from dumpmill.wikidata.shredding.grammar import signature_of
from dumpmill.wikidata.shredding.memory import STRIDE, Numbers, address_of, allocate, byte_at, copy_stride, put_byte
from dumpmill.wikidata.shredding.parser import ARRAY, MAX_DEPTH
from dumpmill.wikidata.shredding.schema import ENTITY, Node
from dumpmill.wikidata.shredding.text import Text
from dumpmill.wikidata.shredding.tokens import QUOTE, signature, skip_plain, skip_space, unescape

# What becomes of a key's value, unless it is entered under another rule.
_KEEP, _DROP = -1, -2
_COMMA, _OPEN, _CLOSE, _BACKSLASH = b",{}\\"


class Pruner:
    """The schema's fields named in `dropped` go. Of a map named in `only`, those keys alone stay.

    It enters only what the schema names, so the parser has vouched for the shape of whatever it walks.
    """

    def __init__(self, dropped: Collection[str], only: Mapping[str, Collection[str]]) -> None:
        self._dropped, self._only = dropped, only
        self._rules: list[tuple[int, dict[str, int]]] = []
        self._root = self._rule(ENTITY, "")
        keys = sorted({key for _, named in self._rules for key in named}, key=signature_of)
        self._signatures = np.array([signature_of(key) for key in keys], np.int64)
        rows = [[*(named.get(key, other) for key in keys), other] for other, named in self._rules]
        self._actions = np.array(rows, np.int64)

    def _rule(self, node: Node, name: str) -> int:
        """What becomes of a node's value. An array's members are treated as the array is."""
        if node.member:
            inner = self._rule(node.member, "")
            if node.kinds == ARRAY:
                return inner
            rule = (_DROP, dict.fromkeys(self._only[name], inner)) if name in self._only else (inner, {})
        else:
            fields = node.fields.items()
            rule = _KEEP, {key: _DROP if key in self._dropped else self._rule(each, key) for key, each in fields}
        if {rule[0], *rule[1].values()} == {_KEEP}:
            return _KEEP
        self._rules.append(rule)
        return len(self._rules) - 1

    def prune(self, lines: Text) -> Text:
        """A line that loses nothing stays the same, byte for byte."""
        if self._root == _KEEP:
            return lines
        out, lengths = allocate(lines.size), np.empty(len(lines), np.int64)
        tables = self._root, self._signatures, self._actions, np.empty(MAX_DEPTH, np.int64)
        _prune(lines.addresses, lines.lengths, *tables, address_of(out), lengths)
        pruned = Text(address_of(out) + np.cumsum(lengths) - lengths, lengths, out)
        pruned[lengths == 0] = lines[lengths == 0]
        return pruned


@kernel
def _prune(
    addresses: Numbers,
    lengths: Numbers,
    root: int,
    signatures: Numbers,
    actions: Numbers,
    stack: Numbers,
    out: int,
    written: Numbers,
) -> None:
    """A rule has an action for each of the sorted signatures, and last one for any other key."""
    for line in range(len(addresses)):
        at, start, rule, depth, is_whole = addresses[line], out, root, 0, True
        while at < addresses[line] + lengths[line]:
            letter = byte_at(at)
            if letter != QUOTE:
                at = skip_space(at + 1)
                if letter == _OPEN:
                    stack[depth], depth = rule, depth + 1
                elif letter == _CLOSE:
                    rule, depth = stack[depth - 1], depth - 1
                if letter != _COMMA or byte_at(at) != QUOTE:
                    put_byte(out, letter)
                    out += 1
                continue
            quote, key_end = unescape(at + 1, out)
            word = signature(out, key_end - out)
            index = np.searchsorted(signatures, word)
            action = actions[stack[depth - 1], index if index < len(signatures) and signatures[index] == word else -1]
            end = skip_space(skip_space(quote + 1) + 1)
            if action >= 0:
                rule = action
            else:
                end = _skip_value(end)
            if action == _DROP:
                is_whole = False
            else:
                put_byte(out, _COMMA)
                out += byte_at(out - 1) != _OPEN
                for done in range(0, end - at, STRIDE):
                    copy_stride(out + done, at + done)
                out += end - at
            at = end
        out = start if is_whole else out
        written[line] = out - start


@helper
def _skip_value(at: int) -> int:
    """Up to the comma or brace that follows it."""
    depth = 0
    while depth or byte_at(at) not in (_COMMA, _CLOSE):
        letter = byte_at(at)
        if letter == QUOTE:
            at = skip_plain(at + 1)
            while byte_at(at) == _BACKSLASH:
                at = skip_plain(at + 2)
        depth += (letter | 32 == _OPEN) - (letter | 32 == _CLOSE)
        at += 1
    return at
