"""Give a tree's cuts their thresholds, which may depend on values that lie at other nodes."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Records, join_records
from dtcore.cluster.blocks import Blocks
from dtcore.data import Column
from dtcore.hooks.defaults import midpoints
from dtcore.index.columns import by_column
from dtcore.kernels.records import CUT

Placing = Callable[[int, Floats, Floats, Floats], Floats]
"""From a column, the values below and above its cuts, and some of its other values, to the thresholds."""


def placed(
    tests: Records, above: Floats, blocks: Blocks, columns: tuple[Column, ...], place: Placing
) -> Records:
    """From tests and `above[test]` as `Unplaced` has them."""
    tests, workers = join_records([tests]), blocks.workers
    low, cuts = tests["threshold"], np.flatnonzero((tests["kind"] == CUT) & (tests["threshold"] < above))
    found = [(column, cuts[at]) for column, at in by_column(tests["column"][cuts])]
    held = {}
    for column, own in found:
        if columns[column].kind == "numeric":
            middles = [workers.share(midpoints(low[own], above[own]))] * len(blocks.sizes)
            held[column] = workers.merged(_nearest, workers.map(neighbours, middles, blocks.cells[column]))
    near = dict(zip(held, workers.gather(list(held.values())), strict=True))
    for column, own in found:
        values = np.arange(float(len(columns[column].categories)))
        if column in near:
            values = told_values(low[own], above[own], near[column])
        low[own] = place(column, low[own], above[own], values)
    return tests


def neighbours(middles: Floats, cells: NDArray[Any]) -> Floats:
    """[(highest value up to it, lowest above it), middle]; NaN where there is none."""
    values = np.concatenate([[np.nan], np.sort(cells), [np.nan]])
    places = values[1:].searchsorted(middles, "right")
    return np.array([values[places], values[places + 1]])


def _nearest(found: list[Floats]) -> Floats:
    below, above = np.stack(found, axis=1)
    return np.array([np.fmax.reduce(below), np.fmin.reduce(above)])


def told_values(low: Floats, high: Floats, near: Floats) -> Floats:
    return np.unique(np.concatenate([low, high, *near])) + 0.0
