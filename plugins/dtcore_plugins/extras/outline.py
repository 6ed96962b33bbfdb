"""The median and the outermost values of a numeric target, found block by block."""

import functools
from typing import NamedTuple

import numpy as np

from dtcore.plugin import Dataset, Floats, midpoints


class Outline(NamedTuple):
    n_rows: float
    """Those with a value. A row with a count is that many."""
    median: float
    values: Floats
    """Those of some rows, among which are the lowest and the highest."""
    copies: Floats


def outline(dataset: Dataset, which: int, n_outer: int) -> Outline:
    """Of the target at this position, with at least `n_outer` rows from each end."""
    blocks = list(filter(None, dataset.by_block(functools.partial(_of_block, which, n_outer))))
    sizes, medians, values, copies = zip(*blocks, strict=True)
    low, high = min(medians), max(medians)
    while low < high:  # the median lies among those of the blocks
        parted = dataset.by_block(functools.partial(_parted_at, which, float(midpoints(low, high))))
        n_below, below, above = zip(*parted, strict=True)
        low, high = (low, max(below)) if 2 * sum(n_below) >= sum(sizes) else (min(above), high)
    return Outline(sum(sizes), low, np.concatenate(values), np.concatenate(copies))


def _known(which: int, block: Dataset) -> tuple[Floats, Floats]:
    values = block.y.reshape(len(block), -1)[:, which]
    return values[values == values], block.copies[values == values]


def _of_block(which: int, n_outer: int, block: Dataset) -> Outline | None:
    values, copies = _known(which, block)
    if not (size := len(values)):
        return None
    weights = None if copies.sum() == size else copies
    median = np.quantile(values, 0.5, method="inverted_cdf", weights=weights)
    outer = np.arange(size)
    if size > 2 * n_outer:
        order = values.argpartition([n_outer, size - n_outer - 1])
        outer = np.append(order[:n_outer], order[-n_outer:])
    return Outline(copies.sum(), float(median), values[outer], copies[outer])


def _parted_at(which: int, cut: float, block: Dataset) -> tuple[float, float, float]:
    """The rows up to the cut, and the values next to it on each side."""
    values, copies = _known(which, block)
    is_below = values <= cut
    return (
        copies[is_below].sum(),
        values[is_below].max(initial=-np.inf),
        values[~is_below].min(initial=np.inf),
    )
