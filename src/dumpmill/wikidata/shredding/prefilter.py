"""Passes over lines that mention none of some ids, without parsing them.

It works on 64 bytes at a time, with a bit for each. A line is passed over only if it also looks whole: its strings end,
its brackets balance, its numbers are numbers and each token may follow the one before. In doubt, the parser decides.
"""

from collections.abc import Iterable

import numpy as np

from dumpmill.compiling import helper, kernel
from dumpmill.wikidata.shredding.memory import (
    Bytes,
    Mask,
    Numbers,
    address_of,
    bit_count,
    byte_at,
    lowest_bit,
    places_of,
)
from dumpmill.wikidata.shredding.tokens import KIND_SHIFT, MAX_DIGITS, leading_digits, skip_scalar

_BITS_PER_ID = 64
_MOST_BITS = 1 << 28
_SPREAD = 7919  # keeps P31 and Q31 apart
_POWERS = 10 ** np.arange(MAX_DIGITS)


class Prefilter:
    def __init__(self, codes: Iterable[Numbers], count: int) -> None:
        """A filter for so many ids, whose codes come in any number of arrays."""
        self._bits = np.zeros(min(1 << max(count * _BITS_PER_ID, 1 << 19).bit_length(), _MOST_BITS) // 8, np.uint8)
        self._properties, firsts = False, set[int]()
        for some in codes:
            letters, numbers = some >> KIND_SHIFT, some & (1 << KIND_SHIFT) - 1
            self._properties |= bool((letters == ord("P")).any())
            # Old dumps give a value's number alone, which counts as having no letter.
            places = np.concatenate([numbers + letters * _SPREAD, numbers]) % (8 * len(self._bits))
            np.bitwise_or.at(self._bits, places >> 3, (1 << (places & 7)).astype(np.uint8))
            digits = numbers // _POWERS[np.searchsorted(_POWERS, numbers, side="right") - 1]
            firsts.update(np.flatnonzero(np.bincount(digits)).tolist())
        # Most numbers are ruled out by their first digit, for all 64 places at once.
        self._first_digits = ord("0") + min(firsts, default=9), ord("0") + max(firsts, default=9)

    def passes(self, buffer: Bytes, spans: Numbers) -> Mask:
        passed = np.empty(len(spans), np.bool_)
        wanted = address_of(self._bits), 8 * len(self._bits) - 1, *self._first_digits
        _sift(address_of(buffer), spans, *wanted, self._properties, passed)
        return passed


@kernel
def _sift(base: int, spans: Numbers, bits: int, mask: int, low: int, high: int, properties: bool, passed: Mask) -> None:
    for line in range(len(spans)):
        passed[line] = _needs_parsing(base + spans[line, 0], base + spans[line, 1], bits, mask, low, high, properties)


@helper
def _is_wanted(number: int, letter: int, bits: int, mask: int) -> bool:
    place = (number + letter * _SPREAD) & mask
    return byte_at(bits + (place >> 3)) >> (place & 7) & 1 != 0


@helper
def _where(at: int, letter: int) -> int:
    return places_of(at, letter, letter)


@helper
def _after(bits: int, earlier: int) -> int:
    """The places that follow those of `bits`, given the same bits of the 64 bytes before."""
    return bits << 1 | (earlier >> 63 & 1)


@helper
def _needs_parsing(start: int, end: int, bits: int, mask: int, low: int, high: int, properties: bool) -> bool:
    if byte_at(start) != 123 or byte_at(end - 1) != 125:
        return True
    braces = brackets = inside = escape = 0
    last_closing = last_closers = last_scalars = last_openers = last_colons = 0
    for at in range(start, end, 64):
        line = -1 if end - at >= 64 else (1 << end - at) - 1
        quotes, backslashes = _where(at, 34) & line, _where(at, 92) & line
        wrong = 0
        if backslashes or escape < 0:
            # A digit or a capital that is written as an escape may be part of an id.
            wrong = backslashes & _where(at + 3, 48) & places_of(at + 4, 51, 53) & _where(at + 2, 48)
            escaped, escape = _after(backslashes, escape), backslashes & _after(0, escape) ^ backslashes
            if escaped & backslashes:
                escaped, rest = escaped & 1, escape
                while rest:
                    first = rest & -rest
                    escaped, rest = escaped | first << 1, rest & ~(first | first << 1)
                escape = backslashes & ~escaped
            quotes &= ~escaped
        strings = quotes ^ quotes << 1
        for shift in (2, 4, 8, 16, 32):
            strings ^= strings << shift
        strings ^= inside
        inside = strings >> 63
        closing, outside = quotes & ~strings, line & ~(strings | quotes)

        colons, commas, spaces = _where(at, 58) & outside, _where(at, 44) & outside, _where(at, 32) & outside
        objects, object_ends = _where(at, 123) & outside, _where(at, 125) & outside
        arrays, array_ends = _where(at, 91) & outside, _where(at, 93) & outside
        braces += bit_count(objects) - bit_count(object_ends)
        brackets += bit_count(arrays) - bit_count(array_ends)
        openers, closers = objects | arrays, object_ends | array_ends
        scalars = outside & ~(colons | commas | spaces | openers | closers)
        after_string, after_scalar = _after(closing, last_closing), _after(scalars, last_scalars)
        after_value = after_string | _after(closers, last_closers) | after_scalar
        wrong |= places_of(at, 0, 31) | colons & ~after_string | commas & ~after_value
        wrong |= closers & ~(after_value | _after(openers, last_openers))
        wrong |= after_value & ~(colons | commas | closers | scalars & after_scalar)
        # What is a plain integer after a colon needs no closer look.
        starts, after_colon = scalars & ~after_scalar, _after(colons, last_colons)
        digits, next_digits = places_of(at, 48, 57), places_of(at + 1, 48, 57)
        unusual = starts & (~after_colon | _where(at, 48) & next_digits) | scalars & ~digits
        if (wrong | after_scalar & array_ends) & line:
            return True
        last_closing, last_closers, last_scalars, last_openers, last_colons = closing, closers, scalars, openers, colons

        found = starts & places_of(at, low, high)
        letters = places_of(at + 1, 65, 90) & (-1 if properties else ~_where(at + 1, 80))
        found |= quotes & strings & letters & places_of(at + 2, low, high)
        if unusual and _any_unsound(at, unusual):
            return True
        while found:
            place = at + lowest_bit(found)
            is_id = byte_at(place) == 34
            number, count = leading_digits(place + 2 * is_id, MAX_DIGITS)
            if _is_wanted(number, is_id * byte_at(place + 1), bits, mask) and (is_id or byte_at(place + count) != 46):
                return True
            found &= found - 1
    return braces != 0 or brackets != 0 or inside != 0


@helper
def _any_unsound(at: int, places: int) -> bool:
    """Whether any of the places is in something other than a scalar that is a key's value."""
    while places:
        start = at + lowest_bit(places)
        while byte_at(start - 1) not in (32, 58, 123) and at - start < MAX_DIGITS:
            start -= 1
        stop = skip_scalar(start) if byte_at(start - 1 - (byte_at(start - 1) == 32)) == 58 else 0
        if stop <= at + lowest_bit(places) or byte_at(stop) not in (44, 125):
            return True
        places &= -1 << stop - at if stop - at < 64 else 0
    return False
