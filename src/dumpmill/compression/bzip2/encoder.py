"""One bzip2 block, bit for bit as libbz2 writes it, but sorted in linear time."""

import numpy as np
from isal import isal_zlib

from dumpmill.compression.bzip2 import loops
from dumpmill.compression.bzip2.blocks import BLOCK_MAGIC, MAX_BLOCK_BYTES
from dumpmill.compression.bzip2.loops import GROUP_SYMBOLS, Array
from dumpmill.compression.bzip2.sorting import sort_rotations
from dumpmill.compression.bzip2.splicing import Blocks

_BLOCK_BYTES = 900_000
_MIRRORED = bytes(int(f"{value:08b}"[::-1], 2) for value in range(256))
_SYMBOLS_FOR_ANOTHER_TABLE = (200, 600, 1200, 2400)
_REFINEMENTS = 4
_LONGEST_CODE = 17
_FOREIGN_COST = 15


def encode_block(piece: bytes) -> Blocks | None:
    """Encode a piece from `BlockCutter`. None if it is periodic, where only libbz2 knows how it breaks the ties."""
    block, used = np.empty(_BLOCK_BYTES, np.uint8), np.zeros(256, np.bool_)
    block = block[: loops.shorten_runs(np.frombuffer(piece, np.uint8), block, used)]
    if not (rotations := sort_rotations(block, 256, np.roll(block, 1))):
        return None
    last_column, origin = rotations
    symbols, counts = _as_symbols(last_column, np.flatnonzero(used))
    lengths, chosen = _fit_tables(symbols, counts)
    crc = _crc(piece)

    writer = _BitWriter()
    rows = used.reshape(16, 16)
    writer.numbers([BLOCK_MAGIC >> 24, BLOCK_MAGIC & 0xFFFFFF, crc, 0, origin], [24, 24, 32, 1, 24])
    writer.numbers(np.append(rows.any(axis=1), rows[rows.any(axis=1)]), 1)
    writer.numbers([len(lengths), len(chosen)], [3, 15])
    unary = _ranks(chosen, np.arange(len(lengths))).astype(np.int64) + 1
    writer.numbers((1 << unary) - 2, unary)
    for table in lengths:
        writer.numbers(*_as_steps(table))
    writer.symbols(symbols, chosen, _canonical_codes(lengths), lengths)
    return Blocks(writer.data(), writer.bits, 1, crc)


def _as_symbols(values: Array, alphabet: Array) -> tuple[Array, Array]:
    """What the Huffman codes stand for, and how often each occurs. Most values repeat the last, and need no rank."""
    changes = np.flatnonzero(np.concatenate(([values[0] != alphabet[0]], values[1:] != values[:-1], [True])))
    ranks = np.append(_ranks(values[changes[:-1]], alphabet), np.uint16(len(alphabet)))  # the last ends the block
    symbols, counts = np.empty(len(values) + 1, np.uint16), np.zeros(len(alphabet) + 2, np.int64)
    return symbols[: loops.write_symbols(changes, ranks, symbols, counts)], counts


def _ranks(values: Array, alphabet: Array) -> Array:
    ranks = np.empty_like(values)
    loops.move_to_front(values, np.append(alphabet, [0] * 8).astype(np.uint8), ranks)
    return ranks


def _fit_tables(symbols: Array, counts: Array) -> tuple[Array, Array]:
    """The code lengths of each Huffman table, and the table of each group."""
    lengths = _first_tables(counts.tolist(), 2 + sum(len(symbols) >= least for least in _SYMBOLS_FOR_ANOTHER_TABLE))
    chosen = np.empty(-(-len(symbols) // GROUP_SYMBOLS), np.uint8)
    shifts = loops.COST_BITS * np.arange(len(lengths))[:, None]
    scratch = np.empty((3, 2 * len(counts)), np.int64)
    for _ in range(_REFINEMENTS):
        counts_by_table = np.zeros_like(lengths)
        loops.choose_tables(symbols, (lengths << shifts).sum(axis=0), chosen, counts_by_table)
        for weights, depths in zip(np.maximum(counts_by_table, 1), lengths, strict=True):
            loops.huffman_depths(weights, scratch, depths)
            while depths.max() > _LONGEST_CODE:
                weights = weights // 2 + 1
                loops.huffman_depths(weights, scratch, depths)
    return lengths, chosen


def _first_tables(counts: list[int], tables: int) -> Array:
    """Each table begins by favouring one range of symbols, and the ranges are about equally frequent."""
    lengths = np.full((tables, len(counts)), _FOREIGN_COST, np.int64)
    start = 0
    for left in range(tables, 0, -1):
        share, end, taken = sum(counts[start:]) // left, start, 0
        while taken < share:
            taken, end = taken + counts[end], end + 1
        if end - start > 1 and left > 1 and (tables - left) % 2:
            end -= 1
        lengths[left - 1, start:end] = 0
        start = end
    return lengths


def _canonical_codes(lengths: Array) -> Array:
    order = np.argsort(lengths, axis=1, kind="stable")
    shares = 1 << _LONGEST_CODE - np.take_along_axis(lengths, order, axis=1)
    codes = np.empty_like(lengths)
    np.put_along_axis(codes, order, (shares.cumsum(axis=1) - shares) // shares, axis=1)
    return codes


def _as_steps(lengths: Array) -> tuple[Array, Array]:
    """A table as its first length, then for each symbol `10` per step up or `11` per step down, and `0`."""
    steps = np.diff(lengths, prepend=lengths[0])
    values, widths = np.zeros((2, 1 + 2 * len(lengths)), np.int64)
    values[0], widths[0] = lengths[0], 5
    widths[1::2], widths[2::2] = 2 * abs(steps), 1
    values[1::2] = ((1 << widths[1::2]) - 1) // 3 * np.where(steps > 0, 2, 3)
    return values, widths


def _crc(data: bytes) -> int:
    """bzip2's CRC is gzip's with the bits of every byte, and of the result, in the other order."""
    mirrored = isal_zlib.crc32(data.translate(_MIRRORED))
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_MIRRORED))


class _BitWriter:
    def __init__(self) -> None:
        self.bits = 0
        self._words = np.empty(MAX_BLOCK_BYTES // 4, np.uint32)

    def symbols(self, symbols: Array, chosen: Array, codes: Array, widths: Array) -> None:
        self.bits = loops.write_codes(symbols, chosen, codes, widths, self._words, self.bits)

    def numbers(self, values: Array | list[int], widths: Array | list[int] | int) -> None:
        """Write them as the symbols of a table made for the purpose."""
        table = np.empty((2, 1, len(values)), np.int64)
        table[0], table[1] = values, widths
        groups = np.zeros(-(-len(values) // GROUP_SYMBOLS), np.uint8)
        self.symbols(np.arange(len(values), dtype=np.uint16), groups, table[0], table[1])

    def data(self) -> bytes:
        return self._words[: self.bits // 32 + 1].astype(">u4").tobytes()
