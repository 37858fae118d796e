"""A strict JSON parser that follows a table of nodes, and notes where the values that the table names lie.

It reads nothing past a line feed, which is an error in every state.
"""

from numba import njit

from dumpmill.wikidata.shredding.memory import (
    STRIDE,
    Numbers,
    byte_at,
    copy_stride,
    lowest_bit,
    places_of,
    plain_bytes,
    put_byte,
    word_at,
)

# What becomes of a line.
REGULAR, IRREGULAR, NOT_JSON, MISSHAPEN = range(4)
# The kinds of value, as bits.
STRING, INTEGER, FRACTION, OBJECT, ARRAY, BOOLEAN = 1, 2, 4, 8, 16, 32
NUMBER = INTEGER | FRACTION
# A node's fields: the kinds it takes, the list it is noted in, its tag, its members' node, and two flags.
KINDS, LIST, TAG, MEMBER, IS_ROW, BY_PROPERTY = range(6)
# A note's fields. A row's span is the key of the map that it is in.
PARENT, START, END, MARK = range(4)
IGNORED, ROOT, BY_KEY = 0, 1, -1
MAX_DIGITS = 18  # a longer integer counts as a fraction
SLOT_BITS = 10
MAX_DEPTH = 200

_QUOTE, _BACKSLASH, _COMMA, _COLON, _BRACE, _BRACKET, _MINUS, _PLUS, _ZERO, _POINT = b'"\\,:{[-+0.'
_NULL, _TRUE, _FALSE = (int.from_bytes(word, "little") for word in (b"null", b"true", b"false"))


@njit(cache=True)
def signature(start: int, length: int) -> int:
    """A number for a key, from its length and its first and last eight bytes."""
    if length < 8:
        return int((word_at(start) & ((1 << 8 * length) - 1)) + (length << 56))
    return int(word_at(start) + word_at(start + length - 8) * 1000003 + length)


@njit(cache=True)
def _skip_space(at: int) -> int:
    while byte_at(at) <= 32 and (byte_at(at) == 32 or byte_at(at) == 9 or byte_at(at) == 13):
        at += 1
    return at


@njit(cache=True)
def _skip_plain(at: int) -> int:
    while plain_bytes(at) == STRIDE:
        at += STRIDE
    return at + plain_bytes(at)


@njit(cache=True)
def _hexadecimal(at: int) -> int:
    """The value of four digits; negative if they are none."""
    value = 0
    for index in range(4):
        letter = byte_at(at + index)
        digit, small = letter - 48, (letter | 32) - 87
        value = value << 4 | (digit if 0 <= digit < 10 else small if 10 <= small < 16 else -1)
    return value


@njit(cache=True)
def _unescape(at: int, out: int) -> tuple[int, int]:
    """Decode a string to `out`. Gives its closing quote, or 0 if it is broken, and the end of the decoded text."""
    while True:
        letter = byte_at(at)
        if letter != _BACKSLASH:
            if letter == _QUOTE or letter < 32:
                return at if letter == _QUOTE else 0, out
            count = plain_bytes(at)
            copy_stride(out, at)
            at, out = at + count, out + count
            continue
        letter = byte_at(at + 1)
        at += 2
        if letter == 117:
            code = _hexadecimal(at)
            at += 4
            if 0xD800 <= code < 0xE000:
                low = _hexadecimal(at + 2) - 0xDC00
                if code >= 0xDC00 or byte_at(at) != _BACKSLASH or byte_at(at + 1) != 117 or not 0 <= low < 0x400:
                    return 0, out
                code, at = 0x10000 + ((code - 0xD800) << 10) + low, at + 6
        elif letter in (47, _QUOTE, _BACKSLASH):
            code = letter
        else:
            code = 10 if letter == 110 else 9 if letter == 116 else 13 if letter == 114 else -1
            code = 8 if letter == 98 else 12 if letter == 102 else code
        if code < 0:
            return 0, out
        more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000)
        put_byte(out, (0xFF80 >> more | code >> 6 * more) if more else code)
        for index in range(1, more + 1):
            put_byte(out + index, 0x80 | code >> 6 * (more - index) & 0x3F)
        out += more + 1


@njit(cache=True)
def _skip_digits(at: int) -> int:
    """0 if there is none."""
    end = at
    while 0 <= byte_at(end) - _ZERO < 10:
        end += 1
    return end if end > at else 0


@njit(cache=True)
def leading_digits(at: int, most: int) -> tuple[int, int]:
    """Their value and their count. The first eight are read at once: as pairs, as fours, and whole."""
    digits = min(lowest_bit(~places_of(at, 48, 57)), most)
    value = (word_at(at) & 0x0F0F0F0F0F0F0F0F) << 8 * (8 - min(max(digits, 1), 8))
    value = (value * 10 + (value >> 8)) & 0x00FF00FF00FF00FF
    value = (value * 100 + (value >> 16)) & 0x0000FFFF0000FFFF
    value = (value * 10000 + (value >> 32)) & 0xFFFFFFFF
    if digits > 8:
        for place in range(at + 8, at + digits):
            value = 10 * value + byte_at(place) - 48
    return value, digits


@njit(cache=True)
def _is_property(start: int, end: int) -> bool:
    return byte_at(start) == 80 and 0 < end - start - 1 <= lowest_bit(~places_of(start + 1, 48, 57))


@njit(cache=True)
def skip_scalar(at: int) -> int:
    """The end of a number, `true`, `false` or `null`; 0 if there is none."""
    if byte_at(at) > 64:
        word = word_at(at) & 0xFFFFFFFF
        return at + 4 if word in (_NULL, _TRUE) else at + 5 if word_at(at) & 0xFFFFFFFFFF == _FALSE else 0
    at += byte_at(at) == _MINUS
    at = at + 1 if byte_at(at) == _ZERO else _skip_digits(at)
    if at and byte_at(at) == _POINT:
        at = _skip_digits(at + 1)
    if at and byte_at(at) | 32 == 101:
        at = _skip_digits(at + 1 + (byte_at(at + 1) == _MINUS or byte_at(at + 1) == _PLUS))
    return at


@njit(cache=True)
def parse(
    base: int,
    spare: int,
    lines: Numbers,
    nodes: Numbers,
    children: Numbers,
    signatures: Numbers,
    multiplier: int,
    notes: Numbers,
    counts: Numbers,
    stack: Numbers,
) -> bool:
    """Parse each line (start, end, outcome), whose last field then says what became of it.

    Strings with escapes are decoded to `spare`. Places count from `base`. False if a list of `notes` is full.
    """
    for line in range(len(lines)):
        at, node, outcome = base + lines[line, 0], ROOT, REGULAR
        depth = closer = outer = 0
        parent, key_start, key_end = line, base, base
        while True:
            start = at = _skip_space(at)
            letter, end = byte_at(at), 0
            if letter == _QUOTE:
                kind, start = STRING, at + 1
                end = at = _skip_plain(start)
                if byte_at(at) != _QUOTE:
                    at, end = _unescape(start, spare)
                    start, spare = spare, end
                at += at > 0
            elif letter | 32 == _BRACE:
                kind, at = OBJECT if letter == _BRACE else ARRAY, _skip_space(at + 1)
            elif letter < 64:
                end = at = skip_scalar(at)
                kind = INTEGER if _skip_digits(start + (letter == _MINUS)) == end <= start + MAX_DIGITS else FRACTION
            else:
                end = at = skip_scalar(at)
                kind = 0 if letter == 110 else BOOLEAN
            if at == 0 or depth == MAX_DEPTH:
                outcome = NOT_JSON
                break

            opens = kind & (OBJECT | ARRAY) != 0
            row, note = parent, -1
            if node != IGNORED:
                if nodes[node, KINDS] & kind == 0:
                    # Null says nothing, and neither does an empty map, which PHP writes as [].
                    if kind and not (opens and byte_at(at) == letter + 2):
                        outcome = max(outcome, IRREGULAR if nodes[node, KINDS] & (STRING | NUMBER) else MISSHAPEN)
                    node = IGNORED
                elif nodes[node, LIST] >= 0:
                    listed = nodes[node, LIST]
                    note = counts[listed]
                    if note == notes.shape[1]:
                        return False
                    counts[listed] = note + 1
                    if nodes[node, IS_ROW]:
                        row, start, end, kind = note, key_start, key_end, nodes[node, TAG]
                    notes[listed, note, PARENT], notes[listed, note, MARK] = parent, kind
                    notes[listed, note, START], notes[listed, note, END] = start - base, end - base
            if opens:
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = closer, outer, parent
                stack[depth, 3], stack[depth, 4], stack[depth, 5] = key_start, key_end, note
                depth, closer, outer, parent = depth + 1, letter + 2, node, row

            at = _skip_space(at)
            while depth and byte_at(at) == closer:
                depth, at, opens = depth - 1, at + 1, False
                if stack[depth, 5] >= 0 and not nodes[outer, IS_ROW]:
                    notes[nodes[outer, LIST], stack[depth, 5], END] = at - base
                closer, outer, parent = stack[depth, 0], stack[depth, 1], stack[depth, 2]
                key_start, key_end = stack[depth, 3], stack[depth, 4]
                at = _skip_space(at)
            if depth == 0 or not (opens or byte_at(at) == _COMMA):
                if depth or at != _skip_space(base + lines[line, 1]):
                    outcome = NOT_JSON
                break
            at += not opens

            node = nodes[outer, MEMBER]
            if closer == _BRACKET + 2:
                node = IGNORED if node == BY_KEY else node
                continue
            start = _skip_space(at) + 1
            if byte_at(start - 1) != _QUOTE:
                outcome = NOT_JSON
                break
            end = at = _skip_plain(start)
            if byte_at(at) != _QUOTE:
                at, end = _unescape(start, spare)
                start, spare = spare, end
            at = _skip_space(at + 1) if at else 0
            if at == 0 or byte_at(at) != _COLON:
                outcome = NOT_JSON
                break
            at += 1
            if node == BY_KEY:
                word = signature(start, end - start)
                slot = word * multiplier >> 64 - SLOT_BITS & (1 << SLOT_BITS) - 1
                node = children[outer, slot]
                if node < 0 or signatures[slot] != word:
                    node, outcome = IGNORED, max(outcome, IRREGULAR)
            else:
                key_start, key_end = start, end
                if nodes[outer, BY_PROPERTY] and not _is_property(start, end):
                    outcome = MISSHAPEN
        lines[line, 2] = outcome
    return True
