"""Reading JSON's tokens by address. None reaches past a line feed."""

from dumpmill.compiling import helper, kernel
from dumpmill.wikidata.shredding.memory import (
    STRIDE,
    byte_at,
    copy_stride,
    lowest_bit,
    places_of,
    plain_bytes,
    put_byte,
    word_at,
)

MAX_DIGITS = 18  # a longer integer counts as a fraction
KIND_SHIFT = 48
"""An id's code is its letter, shifted so far, plus its number."""

QUOTE, _BACKSLASH, _MINUS, _PLUS, _ZERO, _POINT = b'"\\-+0.'
_NULL, _TRUE, _FALSE = (int.from_bytes(word, "little") for word in (b"null", b"true", b"false"))


@kernel
def signature(start: int, length: int) -> int:
    """A number for a key, from its length and its first sixteen and last eight bytes."""
    if length < 8:
        return int((word_at(start) & ((1 << 8 * length) - 1)) + (length << 56))
    middle = word_at(start + 8) * 998244353 if length > 16 else 0
    return int(word_at(start) + middle + word_at(start + length - 8) * 1000003 + length)


@helper
def skip_space(at: int) -> int:
    while byte_at(at) <= 32 and (byte_at(at) == 32 or byte_at(at) == 9 or byte_at(at) == 13):
        at += 1
    return at


@helper
def skip_plain(at: int) -> int:
    while plain_bytes(at) == STRIDE:
        at += STRIDE
    return at + plain_bytes(at)


@helper
def _hexadecimal(at: int) -> int:
    """The value of four digits; negative if they are none."""
    value = 0
    for index in range(4):
        letter = byte_at(at + index)
        digit, small = letter - 48, (letter | 32) - 87
        value = value << 4 | (digit if 0 <= digit < 10 else small if 10 <= small < 16 else -1)
    return value


@helper
def unescape(at: int, out: int) -> tuple[int, int]:
    """Decode a string to `out`. Gives its closing quote, or 0 if it is broken, and the end of the decoded text."""
    while True:
        letter = byte_at(at)
        if letter != _BACKSLASH:
            if letter == QUOTE or letter < 32:
                return at if letter == QUOTE else 0, out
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
        elif letter in (47, QUOTE, _BACKSLASH):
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


@helper
def skip_digits(at: int) -> int:
    """0 if there is none."""
    end = at
    while 0 <= byte_at(end) - _ZERO < 10:
        end += 1
    return end if end > at else 0


@helper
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


@helper
def skip_scalar(at: int) -> int:
    """The end of a number, `true`, `false` or `null`; 0 if there is none."""
    if byte_at(at) > 64:
        word = word_at(at) & 0xFFFFFFFF
        return at + 4 if word in (_NULL, _TRUE) else at + 5 if word_at(at) & 0xFFFFFFFFFF == _FALSE else 0
    at += byte_at(at) == _MINUS
    at = at + 1 if byte_at(at) == _ZERO else skip_digits(at)
    if at and byte_at(at) == _POINT:
        at = skip_digits(at + 1)
    if at and byte_at(at) | 32 == 101:
        at = skip_digits(at + 1 + (byte_at(at + 1) == _MINUS or byte_at(at + 1) == _PLUS))
    return at
