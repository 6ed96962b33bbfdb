"""Tabulate the values of categorical columns, and merge them into branches."""

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.kernels.jit import kernel, signed
from dtcore.kernels.layouts import COLUMN, LIST, NODE, START, STOP, BestSplits, SortedLists
from dtcore.kernels.packing import entry_of, starts_value
from dtcore.kernels.weights import weight_of

FIRST, WIDTH = 2, 3
"""With NODE and COLUMN, the rows of `tabulated[field, test]`: where its values start in `best`, and their number."""


@kernel
def tabulate_values(
    segments: Ints, n_segments: int, lists: SortedLists, codes: Ints, best: BestSplits, tabulated: Ints
) -> int:
    """Write each segment's values into `best`, a branch each. Lists and counts those that have two or more."""
    statistics, n_listed = best.statistics, 0
    n_labels = statistics.shape[1] - len(lists.terms)
    for segment in range(n_segments):
        node, column = segments[NODE, segment], segments[COLUMN, segment]
        origin, width = best.first[node, column], 0
        for item in lists.items[segments[LIST, segment], segments[START, segment] : segments[STOP, segment]]:
            entry = entry_of(item)
            if starts_value(item):
                source = signed(lists.sources[entry])
                best.codes[origin + width] = source if lists.is_histogram else codes[column, source]
                best.branches[origin + width] = width
                for statistic in range(statistics.shape[1]):
                    statistics[origin + width, statistic] = 0.0
                width += 1
            statistics[origin + width - 1, lists.labels[entry]] += weight_of(entry, lists.weights)
            for term in range(len(lists.terms)):
                statistics[origin + width - 1, n_labels + term] += lists.terms[term, entry]
        best.n_values[node, column] = width
        tabulated[NODE, n_listed], tabulated[COLUMN, n_listed] = node, column
        tabulated[FIRST, n_listed], tabulated[WIDTH, n_listed] = origin, width
        n_listed += width > 1
    return n_listed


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
def refuse_light(tables: Floats, n_labels: int, least: Floats, scores: Floats, scratch: Floats) -> None:
    """Give -inf to each test of `tables[branch, statistic, test]` that lacks two branches of `least[test]`."""
    weight, n_heavy = scratch[0], scratch[1]
    for test in range(len(scores)):
        n_heavy[test] = weight[test] = 0.0
    for branch in range(len(tables)):
        for label in range(n_labels):
            for test in range(len(scores)):
                weight[test] += tables[branch, label, test]
        for test in range(len(scores)):
            n_heavy[test] += (weight[test] >= least[test]) & (weight[test] > 0)
            weight[test] = 0.0
    for test in range(len(scores)):
        scores[test] = scores[test] if n_heavy[test] >= 2 else -np.inf


@kernel
def join_missing(tables: Floats, missing: Floats, hosts: Ints, joined: Floats) -> None:
    """Copy `tables[branch, statistic, test]`, and add `missing[statistic, test]` to each test's host branch."""
    for branch in range(len(joined)):
        for statistic in range(joined.shape[1]):
            own, lacking = joined[branch, statistic], missing[statistic]
            for test in range(len(own)):
                own[test] = lacking[test] if hosts[test] == branch else 0.0
            for test in range(len(own) if branch < len(tables) else 0):
                own[test] += tables[branch, statistic, test]
