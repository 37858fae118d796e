"""Loops over columns of text. A column is two arrays: each value's address, and its length, negative if absent."""

from dumpmill.compiling import helper, kernel
from dumpmill.wikidata.shredding.memory import (
    STRIDE,
    Mask,
    Numbers,
    bit_count,
    byte_at,
    copy_stride,
    lowest_bit,
    places_of,
    prefetch,
    word_at,
)
from dumpmill.wikidata.shredding.tokens import MAX_DIGITS, leading_digits

_ROWS_AHEAD = 16


@helper
def _look_ahead(addresses: Numbers, row: int) -> None:
    """A column's values lie scattered over more text than the processor's cache holds."""
    prefetch(addresses[min(row + _ROWS_AHEAD, len(addresses) - 1)])


@helper
def _word_within(at: int, remaining: int) -> int:
    return word_at(at) if remaining >= 8 else word_at(at) & (1 << 8 * remaining) - 1


@helper
def _same(first: int, second: int, length: int) -> bool:
    done = 0
    while done < length and _word_within(first + done, length - done) == _word_within(second + done, length - done):
        done += 8
    return done >= length


@kernel
def compare(addresses: Numbers, lengths: Numbers, others: Numbers, other_lengths: Numbers, equal: Mask) -> None:
    """The others are as many, or one."""
    step = len(others) > 1
    for row in range(len(equal)):
        _look_ahead(addresses, row)
        equal[row] = lengths[row] == other_lengths[row * step] and _same(
            addresses[row], others[row * step], lengths[row]
        )


@kernel
def first_rows(addresses: Numbers, lengths: Numbers, groups: Numbers, table: Numbers, first: Numbers) -> None:
    """Find each row's first equal in its group. The table is full of -1, and its size is a power of two."""
    for row in range(len(first)):
        _look_ahead(addresses, row)
        at, length = addresses[row], lengths[row]
        mixed = (length + groups[row] * 1021) * 0x2545F4914F6CDD1D
        for done in range(0, length, 8):
            mixed = (mixed ^ mixed >> 29 ^ _word_within(at + done, length - done)) * 0x2545F4914F6CDD1D
        slot = ((mixed ^ mixed >> 32) * 0x2545F4914F6CDD1D >> 32) & len(table) - 1
        while table[slot] >= 0:
            other = table[slot]
            if lengths[other] == length and groups[other] == groups[row] and _same(addresses[other], at, length):
                break
            slot = slot + 1 & len(table) - 1
        if table[slot] < 0:
            table[slot] = row
        first[row] = table[slot]


@kernel
def find_pairs(addresses: Numbers, lengths: Numbers, pairs: Mask, found: Mask) -> None:
    """`pairs` has a flag for each byte after each other one; the first follows a space."""
    for row in range(len(found)):
        _look_ahead(addresses, row)
        pair, hit = 32, False
        for at in range(addresses[row], addresses[row] + lengths[row]):
            pair = (pair << 8 | byte_at(at)) & 0xFFFF
            hit |= pairs[pair]
        found[row] = hit


@kernel
def find_unsafe(addresses: Numbers, lengths: Numbers, found: Mask) -> None:
    """Which values hold a control character, a quote, a backslash, U+0085, U+2028 or U+2029."""
    for row in range(len(found)):
        _look_ahead(addresses, row)
        hits = 0
        for done in range(0, lengths[row], 64):
            at, left = addresses[row] + done, lengths[row] - done
            bits = places_of(at, 0, 31) | places_of(at, 34, 34) | places_of(at, 92, 92) | places_of(at, 127, 127)
            bits |= places_of(at, 0xC2, 0xC2) & places_of(at + 1, 0x85, 0x85)
            bits |= places_of(at, 0xE2, 0xE2) & places_of(at + 2, 0xA8, 0xA9)
            hits |= bits if left >= 64 else bits & (1 << left) - 1
        found[row] = hits != 0


@kernel
def translate(addresses: Numbers, lengths: Numbers, table: int, out: int, ends: Numbers) -> None:
    """The table has `STRIDE` bytes for each byte: its replacement, with the length of that in the last."""
    at = out
    for row in range(len(ends)):
        _look_ahead(addresses, row)
        for source in range(addresses[row], addresses[row] + lengths[row]):
            entry = table + STRIDE * byte_at(source)
            copy_stride(at, entry)
            at += byte_at(entry + STRIDE - 1)
        ends[row] = at - out


@kernel
def read_integers(addresses: Numbers, lengths: Numbers, letter_shift: int, values: Numbers) -> None:
    """With a shift, read ids as codes. What is no integer, or no capital and a number, gives 0."""
    for row in range(len(values)):
        _look_ahead(addresses, row)
        values[row] = 0
        if not 0 < lengths[row] <= (13 if letter_shift else MAX_DIGITS):
            continue
        first = byte_at(addresses[row])
        at = addresses[row] + (letter_shift > 0 or first == 45)
        value, digits = leading_digits(at, addresses[row] + lengths[row] - at)
        if digits == 0 or at + digits != addresses[row] + lengths[row]:
            continue
        if not letter_shift:
            values[row] = -value if first == 45 else value
        elif 65 <= first <= 90 and byte_at(at) != 48:
            values[row] = value + (first << letter_shift)


@kernel
def count_lines(start: int, size: int) -> int:
    count = 0
    for done in range(0, size, 64):
        count += bit_count(places_of(start + done, 10, 10) & (-1 if size - done >= 64 else (1 << size - done) - 1))
    return count


@helper
def _is_around(at: int) -> bool:
    letter = byte_at(at)
    return letter == 44 or letter == 32 or letter == 13 or letter == 9 or letter == 0


@kernel
def find_lines(base: int, size: int, lines: Numbers) -> int:
    """Count the lines that hold anything but commas, space and a byte-order mark, and note as many as fit.

    A line is its start and end without those, the line feed before it, and whether it may be more than ASCII.
    """
    count = feed = high = 0
    for done in range(0, size, 64):
        feeds, highs = places_of(base + done, 10, 10), places_of(base + done, 128, 255)
        high |= highs
        feeds &= -1 if size - done >= 64 else (1 << size - done) - 1
        while feeds:
            start = feed + 1
            place = end = done + lowest_bit(feeds)
            start += 3 * (word_at(base + start) & 0xFFFFFF == 0xBFBBEF)
            while start < end and _is_around(base + end - 1):
                end -= 1
            while start < end and _is_around(base + start):
                start += 1
            if start < end and count < len(lines):
                lines[count, 0], lines[count, 1], lines[count, 2], lines[count, 3] = start, end, feed, high != 0
            count, feed, high, feeds = count + (start < end), place, highs, feeds & feeds - 1
    return count


@kernel
def tally(values: Numbers, bounds: Numbers, groups: Numbers, counts: Numbers) -> None:
    """Count each value in some groups. A group is the values between two bounds."""
    for group in groups:
        for row in range(bounds[group], bounds[group + 1]):
            counts[values[row]] += 1


@kernel
def sort_by_slot(slots: Numbers, next_places: Numbers, lines: Numbers, ordered: Numbers) -> None:
    for index in range(len(slots)):
        ordered[next_places[slots[index]]] = lines[index]
        next_places[slots[index]] += 1


@kernel
def render(pieces: Numbers, bounds: Numbers, lines: Numbers, out: int, ends: Numbers) -> None:
    """Write lines, each a template's number above 32 bits of a row's.

    A template is the pieces between two bounds. A piece gives where its addresses and its lengths are, and the bytes
    from one row's to the next.
    """
    at = out
    for index in range(len(lines)):
        template, row = lines[index] >> 32, lines[index] & 0xFFFFFFFF
        for piece in range(bounds[template], bounds[template + 1]):
            offset = row * pieces[piece, 2]
            source, length = word_at(pieces[piece, 0] + offset), word_at(pieces[piece, 1] + offset)
            if length > 0:
                copy_stride(at, source)
                copy_stride(at + STRIDE, source + STRIDE)
                for done in range(2 * STRIDE, length, STRIDE):
                    copy_stride(at + done, source + done)
                at += length
        ends[index] = at - out
