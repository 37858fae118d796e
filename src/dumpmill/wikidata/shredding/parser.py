"""A strict JSON parser that follows a table of nodes, and notes where the values that the table names lie.

It reads nothing past a line feed, which is an error in every state.
"""

from dumpmill.compiling import helper, kernel
from dumpmill.wikidata.shredding.memory import Numbers, byte_at, lowest_bit, places_of
from dumpmill.wikidata.shredding.tokens import (
    MAX_DIGITS,
    QUOTE,
    signature,
    skip_digits,
    skip_plain,
    skip_scalar,
    skip_space,
    unescape,
)

# What becomes of a line. An irregular one holds something that the table does not name, and the later ones are refused.
REGULAR, IRREGULAR, MISSHAPEN, REPEATS_KEY, HUGE_NUMBER, TOO_DEEP, NOT_JSON = range(7)
# The kinds of value, as bits.
STRING, INTEGER, FRACTION, OBJECT, ARRAY, BOOLEAN = 1, 2, 4, 8, 16, 32
NUMBER = INTEGER | FRACTION
# A node's fields: the kinds it takes, the list it is noted in, its tag, its members' node, and two flags.
KINDS, LIST, TAG, MEMBER, IS_ROW, BY_PROPERTY = range(6)
# A note's fields. A row's span is the key of the map that it is in.
PARENT, START, END, MARK = range(4)
IGNORED, ROOT, BY_KEY = 0, 1, -1
SLOT_BITS = 10
NODE_BITS = 8
"""A child is its node, with its place among its siblings above so many bits."""
STACK_FIELDS = 7
MAX_DEPTH = 200  # an entity has 13 levels at most
MAX_NUMBER_BYTES = 200

_COMMA, _COLON, _BRACE, _BRACKET, _MINUS = b",:{[-"


@helper
def _is_property(start: int, end: int) -> bool:
    return byte_at(start) == 80 and 0 < end - start - 1 <= lowest_bit(~places_of(start + 1, 48, 57))


@helper
def _is_huge(start: int, end: int) -> bool:
    """Whether a number is so long, or its exponent is, that it might not fit a double."""
    digits = end
    while digits > start and 48 <= byte_at(digits - 1) <= 57:
        digits -= 1
    has_exponent = digits > start and (byte_at(digits - 1) | 32 == 101 or byte_at(digits - 1) == 43)
    return end - start > MAX_NUMBER_BYTES or (has_exponent and end - digits > 2)


@kernel
def parse(
    base: int,
    spare: int,
    lines: Numbers,
    nodes: Numbers,
    children: Numbers,
    signatures: Numbers,
    multiplier: int,
    notes: Numbers,
    bounds: Numbers,
    counts: Numbers,
    stack: Numbers,
) -> None:
    """Parse each line (start, end, outcome), whose last field then says what became of it.

    Strings with escapes are decoded to `spare`. Places count from `base`. A list has the `notes` between two `bounds`;
    those that do not fit are only counted.
    """
    for line in range(len(lines)):
        at, node, outcome = base + lines[line, 0], ROOT, REGULAR
        depth = closer = outer = seen = 0
        parent, key_start, key_end = line, base, base
        while True:
            start = at = skip_space(at)
            letter, end = byte_at(at), 0
            if letter == QUOTE:
                kind, start = STRING, at + 1
                end = at = skip_plain(start)
                if byte_at(at) != QUOTE:
                    at, end = unescape(start, spare)
                    start, spare = spare, end
                at += at > 0
            elif letter | 32 == _BRACE:
                kind, at = OBJECT if letter == _BRACE else ARRAY, skip_space(at + 1)
            elif letter < 64:
                end = at = skip_scalar(at)
                kind = INTEGER if skip_digits(start + (letter == _MINUS)) == end <= start + MAX_DIGITS else FRACTION
                if kind == FRACTION and end and _is_huge(start, end):
                    outcome = max(outcome, HUGE_NUMBER)
            else:
                end = at = skip_scalar(at)
                kind = 0 if letter == 110 else BOOLEAN
            opens = kind & (OBJECT | ARRAY) != 0
            if at == 0 or (opens and depth == MAX_DEPTH):
                outcome = TOO_DEEP if at else NOT_JSON
                break

            row, note = parent, -1
            if node != IGNORED:
                if nodes[node, KINDS] & kind == 0:
                    # Null says nothing, and neither does an empty map, which PHP writes as [].
                    if kind and not (opens and byte_at(at) == letter + 2):
                        outcome = max(outcome, IRREGULAR if nodes[node, KINDS] & (STRING | NUMBER) else MISSHAPEN)
                    node = IGNORED
                elif nodes[node, LIST] >= 0:
                    listed = nodes[node, LIST]
                    note = min(bounds[listed] + counts[listed], bounds[listed + 1] - 1)
                    if nodes[node, IS_ROW]:
                        row, start, end, kind = counts[listed], key_start, key_end, nodes[node, TAG]
                    counts[listed] += 1
                    notes[note, PARENT], notes[note, MARK] = parent, kind
                    notes[note, START], notes[note, END] = start - base, end - base
            if opens:
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = closer, outer, parent
                stack[depth, 3], stack[depth, 4], stack[depth, 5], stack[depth, 6] = key_start, key_end, note, seen
                depth, closer, outer, parent, seen = depth + 1, letter + 2, node, row, 0

            at = skip_space(at)
            while depth and byte_at(at) == closer:
                depth, at, opens = depth - 1, at + 1, False
                if stack[depth, 5] >= 0 and not nodes[outer, IS_ROW]:
                    notes[stack[depth, 5], END] = at - base
                closer, outer, parent = stack[depth, 0], stack[depth, 1], stack[depth, 2]
                key_start, key_end, seen = stack[depth, 3], stack[depth, 4], stack[depth, 6]
                at = skip_space(at)
            if depth == 0 or not (opens or byte_at(at) == _COMMA):
                if depth or at != skip_space(base + lines[line, 1]):
                    outcome = NOT_JSON
                break
            at += not opens

            node = nodes[outer, MEMBER]
            if closer == _BRACKET + 2:
                node = IGNORED if node == BY_KEY else node
                continue
            start = skip_space(at) + 1
            if byte_at(start - 1) != QUOTE:
                outcome = NOT_JSON
                break
            end = at = skip_plain(start)
            if byte_at(at) != QUOTE:
                at, end = unescape(start, spare)
                start, spare = spare, end
            at = skip_space(at + 1) if at else 0
            if at == 0 or byte_at(at) != _COLON:
                outcome = NOT_JSON
                break
            at += 1
            if node == BY_KEY:
                word = signature(start, end - start)
                slot = word * multiplier >> 64 - SLOT_BITS & (1 << SLOT_BITS) - 1
                child = children[outer, slot]
                if child < 0 or signatures[slot] != word:
                    node, outcome = IGNORED, max(outcome, IRREGULAR)
                else:
                    node, bit = child & (1 << NODE_BITS) - 1, 1 << (child >> NODE_BITS)
                    if seen & bit:
                        outcome = max(outcome, REPEATS_KEY)
                    seen |= bit
            else:
                key_start, key_end = start, end
                if nodes[outer, BY_PROPERTY] and not _is_property(start, end):
                    outcome = max(outcome, MISSHAPEN)
        lines[line, 2] = outcome
