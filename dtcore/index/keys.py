"""Codes in 16 bits, for columns that are fetched and ordered only at the nodes that try them."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Ints
from dtcore.kernels.packing import NO_KEY


class Keys(NamedTuple):
    is_keyed: Bools
    """[column]"""
    keys: NDArray[np.uint16]
    """[column, row]: see `kernels.packing`. Only the keyed columns are filled."""
    coarse_bits: Ints
    """[column]: the lowest bits of its codes, which its keys lack."""
    most_bins: Ints
    """[column]: how many values it may have at a node."""
    most_values: int
    """The largest of those."""


def make_keys(
    codes: Ints, n_values: Sequence[int], ordered: list[int], categorical: list[int], bins: int
) -> Keys:
    """For these ordered and categorical columns. `bins` is 0 for no limit."""
    is_keyed, coarse_bits = np.zeros(len(codes), np.bool_), np.zeros(len(codes), np.int64)
    keys = np.empty(codes.shape, np.uint16)
    for column in (*ordered, *categorical):
        is_keyed[column], coarse_bits[column] = True, (max(n_values[column] - 1, 0) // NO_KEY).bit_length()
        np.right_shift(codes[column], int(coarse_bits[column]), out=keys[column], casting="unsafe")
    most_bins = np.maximum(n_values, 2) * is_keyed
    if bins:
        most_bins[ordered] = np.minimum(most_bins[ordered], bins)
    return Keys(is_keyed, keys, coarse_bits, most_bins, int(most_bins.max(initial=2)))
