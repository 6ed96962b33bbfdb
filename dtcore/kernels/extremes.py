"""Find whether, and how far, the values of a node's rows differ."""

from typing import NamedTuple

from dtcore.arrays import Bools, Ints
from dtcore.kernels.jit import kernel, signed, step, unsigned
from dtcore.kernels.layouts import Entries
from dtcore.kernels.packing import has_bit_in_each_field

FIRST_LOOK = 4
"""Rows that mostly suffice to show that a column with many values varies."""

BLOCK = 64


class PackedRows(NamedTuple):
    """Each row's codes as fields of a few words (see `packing`), so that many columns are compared at once."""

    lows: Ints
    """[row, word], in which a missing value has no bit set."""
    highs: Ints
    """The same, but a missing value has all its bits set if it is not to count as a value."""
    first_column: Ints
    """[word + 1]"""
    fields: Ints
    """[column]: the bits of its field."""
    tops: Ints
    """[word]: the highest bit of each of its fields."""


@kernel
def pack_rows(codes: Ints, coarse_bits: Ints, offsets: Ints, packed: PackedRows) -> None:
    """Fill the words, which start as 0. A column's field holds its code plus 1, from the bit `offsets[column]` up."""
    block = 512  # rows whose words stay in the fastest cache
    for start in range(0, len(packed.lows), block):
        for word in range(len(packed.tops)):
            lows, highs = packed.lows[start : start + block, word], packed.highs[start : start + block, word]
            for column in range(packed.first_column[word], packed.first_column[word + 1]):
                own, offset, field = (
                    codes[column, start : start + block],
                    offsets[column],
                    packed.fields[column],
                )
                for row in range(len(own)):
                    bits = (signed(own[row]) >> coarse_bits[column]) + 1 << offset
                    highs[row] |= bits if bits else field
                    lows[row] = lows[row] & ~field | bits


@step
def _read_ahead(entries: Entries, words: Ints, first: int, stop: int) -> int:
    """Bring these nodes' first rows into the cache, together and not one miss at a time."""
    touched = 0
    for node in range(first, stop):
        for at in range(FIRST_LOOK):
            row = entries.rows[min(entries.starts[node] + at, entries.starts[node + 1] - 1)]
            touched ^= words[row, 0] ^ words[row, words.shape[1] - 1]
    return touched


@kernel
def find_varying(entries: Entries, packed: PackedRows, sink: Ints, varies: Bools) -> None:
    """Fill `varies[node, column]`: whether some bit of the column's field is set in one row and not in another."""
    lows, highs, first_column, fields, tops = packed
    for node in range(len(varies)):
        if node % BLOCK == 0:
            sink[0] = _read_ahead(
                entries, lows, node, min(node + BLOCK, len(varies))
            )  # stored, so not dropped
        rows, own = entries.rows[entries.starts[node] : entries.starts[node + 1]], varies[node]
        for word in range(unsigned(len(tops))):
            in_any, in_all, done = 0, -1, 0
            # Ever more rows are read between looks, so that their reads overlap and yet few are in vain.
            while done < len(rows) and not has_bit_in_each_field(in_any & ~in_all, tops[word]):
                start, done = done, min(len(rows), 4 * done + FIRST_LOOK)
                for at in range(unsigned(start), unsigned(done)):
                    in_any, in_all = in_any | lows[rows[at], word], in_all & highs[rows[at], word]
            for column in range(unsigned(first_column[word]), unsigned(first_column[word + 1])):
                own[column] = in_any & ~in_all & fields[column] != 0


@kernel
def find_extremes(nodes: Ints, columns: Ints, entries: Entries, codes: Ints, extremes: Ints) -> None:
    """Fill `extremes[(lowest, highest), pair]` with the known codes of each pair of node and column, or -1."""
    for pair in range(len(nodes)):
        rows = entries.rows[entries.starts[nodes[pair]] : entries.starts[nodes[pair] + 1]]
        values, low, high = codes[columns[pair]], 2**32, -1
        for at in range(len(rows)):
            code = values[rows[at]]
            low, high = min(low, signed(code) & 0xFFFFFFFF), max(high, code)
        extremes[0, pair], extremes[1, pair] = low if high >= 0 else -1, high
