"""A table's rows as a few words each, for telling which columns vary among some of them."""

from collections.abc import Sequence

import numpy as np

from dtcore.arrays import Ints
from dtcore.kernels.extremes import PackedRows, pack_rows

WORD_BITS = 63
"""The sign bit stays clear, so that a carry out of the last field cannot overflow."""


def packed_rows(codes: Ints, n_values: Sequence[int], coarse_bits: Ints, gaps_differ: bool) -> PackedRows:
    """Codes that differ only in their lowest `coarse_bits[column]` are one value.

    With `gaps_differ`, missing is one more.
    """
    first_column, offsets, fields, tops, used = [], [], [], [], WORD_BITS
    for column, size in enumerate((np.array(n_values) - 1 >> coarse_bits).tolist()):
        width = (size + 1).bit_length() or 1
        if used + width > WORD_BITS:
            first_column.append(column)
            tops.append(0)
            used = 0
        offsets.append(used)
        fields.append((1 << width) - 1 << used)
        used += width
        tops[-1] |= 1 << used - 1
    lows = np.zeros((codes.shape[1], len(tops)), np.int64)
    highs = lows if gaps_differ else np.zeros_like(lows)
    packed = PackedRows(lows, highs, np.array([*first_column, len(codes)]), np.array(fields), np.array(tops))
    pack_rows(codes, coarse_bits, np.array(offsets), packed)
    return packed
