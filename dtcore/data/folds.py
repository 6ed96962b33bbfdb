"""Stratified folds and hold-outs that depend on a seed and on the rows' contents, not their positions."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Ints, Seeds
from dtcore.data.libraries import read_values
from dtcore.data.table import Dataset
from dtcore.data.values import code_type
from dtcore.errors import DataError

_MULTIPLIERS = np.uint64(0xBF58476D1CE4E5B9), np.uint64(0x94D049BB133111EB)
"""Those of SplitMix64."""
_BLOCK_ROWS = 2**14
"""Rows are hashed in blocks that stay in the cache."""


def deal_folds(dataset: Dataset, n_folds: int, seed: int) -> Ints:
    """The fold of each row. Folds differ by at most one row in size, and in each class."""
    if not isinstance(n_folds, int | np.integer) or n_folds < 2:
        raise DataError(f"The number of folds must be a whole number of at least 2, not {n_folds!r}.")
    order = _dealing_order(dataset, seed, n_folds)
    folds = np.empty(len(order), np.intp)
    folds[order] = np.arange(len(order)) % n_folds
    return folds


def hold_out(dataset: Dataset, share: float, seed: int) -> Bools:
    """A mask of about this share of the rows. Given two rows, each side gets at least one."""
    if not 0 < share < 1:
        raise DataError(f"The share of rows to hold out must be between 0 and 1, not {share!r}.")
    n_rows = len(dataset)
    count = min(max(round(n_rows * share), 1), n_rows - 1)
    held = np.zeros(n_rows, np.bool_)
    if count > 0:
        order = _dealing_order(dataset, seed, math.ceil(n_rows / min(count, n_rows - count)))
        held[order[(2 * np.arange(count) + 1) * n_rows // (2 * count)]] = True
    return held


def _dealing_order(dataset: Dataset, seed: int, round_size: int) -> Ints:
    """The rows by class or by target, shuffled within each class or each round of the deal."""
    keys, order = _shuffle(dataset, seed)
    y = dataset.y[order]
    if dataset.target.kind != "numeric":
        return order[np.argsort(y.astype(code_type(len(dataset.target.categories))), kind="stable")]
    order = order[np.argsort(y, kind="stable")]
    # Without this, distinct targets would be dealt alike under every seed.
    whole = len(order) - len(order) % round_size
    for rounds in (order[:whole].reshape(-1, round_size), order[whole:].reshape(1, -1)):
        rounds[:] = np.take_along_axis(rounds, np.argsort(_mixed(keys[rounds]), axis=1), axis=1)
    return order


def _shuffle(dataset: Dataset, seed: int) -> tuple[Seeds, Ints]:
    """A distinct random key for each row, and the rows in the order of their keys."""
    weights = [] if dataset.weights is None else [dataset.weights]
    # A numeric target counts by its rank, so that its unit and offset change no fold.
    y = np.unique(dataset.y, return_inverse=True)[1] if dataset.target.kind == "numeric" else dataset.y
    keys = _hash_rows([*dataset.table.cells, y, *weights], len(dataset), seed)
    order = np.argsort(keys)
    in_order = keys[order]
    repeats = in_order[1:] == in_order[:-1]
    if not repeats.any():
        return keys, order
    if dataset.extra:
        codes = [read_values(dataset.extra[name], name).coded().codes for name in sorted(dataset.extra)]
        order = np.lexsort((_hash_rows(codes, len(keys), seed), keys))
    # Equal rows side by side would be spread evenly, making each fold a copy of the rest and its error
    # too low. So each copy is keyed by its number as well.
    steps = np.arange(len(keys), dtype=np.uint64)
    first = np.maximum.accumulate(np.where(np.r_[False, repeats], np.uint64(0), steps))
    keys[order] = _mixed(in_order + (steps - first))
    return keys, np.argsort(keys)


def _hash_rows(columns: Iterable[NDArray[Any]], n_rows: int, seed: int) -> Seeds:
    if not isinstance(seed, int | np.integer):
        raise DataError(f"The seed must be a whole number, not {seed!r}.")
    keys = np.full(n_rows, _mixed(np.array([(int(seed) + 1) % 2**64], np.uint64))[0])
    for start in range(0, n_rows, _BLOCK_ROWS):
        block = keys[start : start + _BLOCK_ROWS]
        for column in columns:
            cells = np.add(column[start : start + _BLOCK_ROWS], 0.0, dtype=np.float64)  # -0.0 becomes 0.0
            if column.dtype.kind == "f":
                cells[np.isnan(cells)] = np.nan  # NaN has many bit patterns
            block ^= cells.view(np.uint64)
            block ^= block >> np.uint64(32)
            block *= _MULTIPLIERS[0]
    return _mixed(keys)


def _mixed(keys: Seeds) -> Seeds:
    """Each bit of the result depends on every bit of the key."""
    for shift, multiplier in zip((30, 27), _MULTIPLIERS, strict=True):
        keys = (keys ^ (keys >> np.uint64(shift))) * multiplier
    return keys ^ (keys >> np.uint64(31))
