"""A random key for each row, which depends on a seed and on the row's contents."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Seeds
from dtcore.errors import DataError
from dtcore.seeds import MULTIPLIERS, as_seeds, mixed

_BLOCK_ROWS = 2**14
"""Rows are hashed in blocks that stay in the cache."""


def hash_rows(columns: Sequence[NDArray[Any]], n_rows: int, seed: int) -> Seeds:
    return mixed(add_columns(first_keys(n_rows, seed), columns))


def first_keys(n_rows: int, seed: int) -> Seeds:
    if not isinstance(seed, int | np.integer):
        raise DataError(f"The seed must be a whole number, not {seed!r}.")
    return np.full(n_rows, mixed(as_seeds(int(seed) + 1))[0])


def add_columns(keys: Seeds, columns: Sequence[NDArray[Any]]) -> Seeds:
    """Stir these columns into the keys, in place. They are not yet `mixed`, so that more columns can follow."""
    for start in range(0, len(keys), _BLOCK_ROWS):
        block = keys[start : start + _BLOCK_ROWS]
        for column in columns:
            cells = np.add(column[start : start + _BLOCK_ROWS], 0.0, dtype=np.float64)  # -0.0 becomes 0.0
            if column.dtype.kind == "f":
                cells[np.isnan(cells)] = np.nan  # NaN has many bit patterns
            block ^= cells.view(np.uint64)
            block ^= block >> np.uint64(32)
            block *= MULTIPLIERS[0]
    return keys
