"""Tabulate the values of categorical columns, and merge them into branches."""

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.kernels.jit import kernel
from dtcore.kernels.segments import COLUMN, LIST, NODE, START, STOP, code_of

FIRST, WIDTH = LIST, START
"""Once a segment is tabulated, these fields hold where its values start in the offers, and their number."""


@kernel
def tabulate_values(
    segments: Ints, n_segments: int, lists: Ints, classes: Ints, weights: Floats, extras: Floats, rows: Ints,
    codes: Ints, first: Ints, n_values: Ints, value_codes: Ints, branches: Ints, statistics: Floats,
) -> int:  # fmt: skip
    """Write each segment's values into the offers, a branch each. Keeps and counts those with two or more."""
    n_classes, n_kept = statistics.shape[1] - len(extras), 0
    for segment in range(n_segments):
        node, column = segments[NODE, segment], segments[COLUMN, segment]
        items = lists[segments[LIST, segment], segments[START, segment] : segments[STOP, segment]]
        origin, width = first[node, column], 0
        for item in items:
            if item & 1:
                value_codes[origin + width], branches[origin + width] = (
                    code_of(item, rows, codes, column),
                    width,
                )
                for statistic in range(statistics.shape[1]):
                    statistics[origin + width, statistic] = 0.0
                width += 1
            entry = item >> 1
            statistics[origin + width - 1, classes[entry]] += weights[entry] if len(weights) else 1.0
            for extra in range(len(extras)):
                statistics[origin + width - 1, n_classes + extra] += extras[extra, entry]
        n_values[node, column] = width
        segments[NODE, n_kept], segments[COLUMN, n_kept] = node, column
        segments[FIRST, n_kept], segments[WIDTH, n_kept] = origin, width
        n_kept += width > 1
    return n_kept


@kernel
def merge_values(
    grouping: Ints, first: Ints, width: Ints, branches: Ints, statistics: Floats, renumbered: Ints
) -> None:
    """Add up each test's values by `grouping[test, value]`, in place, and set `width` to its number of branches.

    Branches are renumbered in the order of their first values, so none overwrites a value yet to be read.
    """
    for test in range(len(first)):
        origin, n_branches = first[test], 0
        for value in range(width[test]):
            renumbered[value] = -1
        for value in range(width[test]):
            is_new = renumbered[grouping[test, value]] < 0
            if is_new:
                renumbered[grouping[test, value]] = n_branches
                n_branches += 1
            branch = branches[origin + value] = renumbered[grouping[test, value]]
            for statistic in range(statistics.shape[1]):
                so_far = 0.0 if is_new else statistics[origin + branch, statistic]
                statistics[origin + branch, statistic] = so_far + statistics[origin + value, statistic]
        width[test] = n_branches


@kernel
def refuse_light(tables: Floats, n_classes: int, least: Floats, scores: Floats, scratch: Floats) -> None:
    """Give -inf to each test of `tables[branch, statistic, test]` that lacks two branches of `least[test]`."""
    weight, n_heavy = scratch[0], scratch[1]
    for test in range(len(scores)):
        n_heavy[test] = weight[test] = 0.0
    for branch in range(len(tables)):
        for label in range(n_classes):
            for test in range(len(scores)):
                weight[test] += tables[branch, label, test]
        for test in range(len(scores)):
            n_heavy[test] += (weight[test] >= least[test]) & (weight[test] > 0)
            weight[test] = 0.0
    for test in range(len(scores)):
        scores[test] = scores[test] if n_heavy[test] >= 2 else -np.inf
