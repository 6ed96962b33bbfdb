"""Small loops over candidates, for choosing among them and checking what hooks say of them."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, Records, frozen
from dtcore.kernels.jit import brief_kernel, kernel, signed, step
from dtcore.kernels.layouts import BestSplits
from dtcore.kernels.packing import pending
from dtcore.kernels.records import BRANCH, CATEGORIES, CODE, CUT, NONE

BLOCK = 16
"""Scores that are compared at once. In a long group, most blocks hold no new best, and are passed over."""


@brief_kernel
def all_from(values: Floats, least: float) -> bool:
    """Whether every value is at least `least`, and below infinity. NaN is not."""
    n_within = 0
    for at in range(len(values)):
        n_within += (least <= values[at]) & (values[at] < np.inf)
    return n_within == len(values)


@brief_kernel
def shares_add_up(shares: Floats, first: Ints, tolerance: float) -> bool:
    """Whether no share is negative, and those of each group sum to 1 or are all 0."""
    for group in range(len(first) - 1):
        total = 0.0
        for at in range(first[group], first[group + 1]):
            total += shares[at] if shares[at] >= 0 else np.nan
        if not (total == 0 or abs(total - 1) <= tolerance):
            return False
    return True


@step
def _any_above(block: Floats, bar: float) -> bool:
    n_above = 0
    for at in range(BLOCK):
        n_above += block[at] > bar
    return n_above > 0


@kernel
def first_best(
    scores: Floats, first: Ints, relative: float, floor: float, best: Ints, best_score: Floats, margin: Floats
) -> None:
    """Find each group's best score, where a later one counts as better only if it leads by more than the margin.

    `margin[group]` becomes the one that was used: at least `relative` times the size of the best score.
    """
    for group in range(len(best)):
        own = scores[first[group] : first[group + 1]]
        least, chosen = margin[group], -1
        needed = floor + least
        for start in range(0, len(own), BLOCK):
            block = own[start : start + BLOCK]
            if len(block) == BLOCK and not _any_above(block, needed):
                continue
            for at in range(len(block)):
                leads, bar = block[at] > needed, block[at] + max(least, relative * abs(block[at]))
                chosen, needed = chosen + ((start + at - chosen) & -signed(leads)), bar if leads else needed
        best[group], best_score[group] = -1, -np.inf
        if chosen >= 0:
            best[group], best_score[group] = first[group] + chosen, own[chosen]
            margin[group] = max(least, relative * abs(own[chosen]))


def first_best_in_rows(scores: Floats, margin: Floats, relative: float) -> tuple[Ints, Floats]:
    """`first_best` along each row of a matrix: its position there, or -1, and its score."""
    first = np.arange(0, scores.size + 1, scores.shape[1])
    best, best_score = np.empty(len(scores), np.int64), np.empty(len(scores))
    first_best(frozen(scores.ravel()), frozen(first), relative, -np.inf, best, best_score, margin)
    return np.maximum(best - first[:-1], -1), best_score


@brief_kernel
def challenge(
    nodes: Ints, columns: Ints, scores: Floats, margin: Floats, relative: float, best: Floats, which: Ints
) -> None:
    """Let each proposal take `best[node, column]`, and note it in `which`, which starts as -1.

    A proposal wins a tie with a test that the search found, and loses one with an earlier proposal.
    """
    for at in range(len(scores)):
        node, column = nodes[at], columns[at]
        tie = max(margin[node], relative * abs(scores[at]))
        if scores[at] > -np.inf and scores[at] - best[node, column] > (
            tie if which[node, column] >= 0 else -tie
        ):
            best[node, column], which[node, column] = scores[at], at


@brief_kernel
def lay_out_best(starts: Ints, widths: Ints, tried: Bools, score: Floats, places: Ints) -> int:
    """Clear `BestSplits`, whose first, n_values and n_branches are `places`. Returns the branches that it needs.

    A test has room for its column's width, or for its node's entries if they are fewer.
    """
    room = 0
    for node in range(len(score)):
        for column in range(len(widths)):
            score[node, column] = -np.inf
            places[0, node, column], places[1, node, column], places[2, node, column] = room, 0, 0
            room += min(starts[node + 1] - starts[node], widths[column]) * tried[node, column]
    return room


@kernel
def pad_tables(statistics: Floats, first: Ints, width: Ints, tables: Floats) -> None:
    """Copy each test's branches into `tables[branch, statistic, test]`, and fill up with empty ones."""
    for branch in range(len(tables)):
        for statistic in range(tables.shape[1]):
            for test in range(len(first)):
                tables[branch, statistic, test] = 0.0
    for test in range(len(first)):
        for branch in range(width[test]):
            for statistic in range(tables.shape[1]):
                tables[branch, statistic, test] = statistics[first[test] + branch, statistic]


class Chosen(NamedTuple):
    """Some tests of `BestSplits`, with their branches end to end."""

    tests: Records
    """TEST[split]. A cut's threshold is the rank of the value below it."""
    above: Ints
    """[split]: the rank of the value above a cut."""
    groups: Ints
    first: Ints
    """[split + 1]: its first branch."""
    split: Ints
    """[branch]"""
    statistics: Floats
    """[branch, statistic]"""
    weights: Floats
    """[(weight, share of its split's), branch]"""


@brief_kernel
def gather_tests(
    nodes: Ints,
    columns: Ints,
    ordered: Bools,
    codes: Ints,
    rows: NDArray[np.uint32],
    n_labels: int,
    best: BestSplits,
    chosen: Chosen,
) -> tuple[int, int]:
    """Copy the tests at these pairs of node and column. Returns the numbers of listed categories and of branches."""
    n_listed = n_gathered = 0
    for split in range(len(nodes)):
        node, column, test = nodes[split], columns[split], chosen.tests[split]
        origin, n_values = best.first[node, column], best.n_values[node, column]
        test["kind"], test["column"], test["below"], test["otherwise"] = CATEGORIES, column, NONE, NONE
        test["threshold"], test["first_value"], test["n_values"] = np.nan, n_listed, n_values
        chosen.above[split] = NONE
        if ordered[column] and n_values:
            low, high = best.codes[origin], best.codes[origin + 1]
            if low < 0:
                low, high = codes[column, rows[pending(low)]], codes[column, rows[pending(high)]]
            test["kind"], test["threshold"], test["below"], test["otherwise"] = CUT, low, 0, 1
            test["first_value"], test["n_values"], chosen.above[split] = 0, 0, high
        for at in range(origin, origin + test["n_values"]):
            chosen.groups[n_listed, CODE], chosen.groups[n_listed, BRANCH] = best.codes[at], best.branches[at]
            n_listed += 1
        chosen.first[split], total = n_gathered, 0.0
        for at in range(origin, origin + best.n_branches[node, column]):
            weight = 0.0
            for statistic in range(best.statistics.shape[1]):
                chosen.statistics[n_gathered, statistic] = best.statistics[at, statistic]
                weight += best.statistics[at, statistic] if statistic < n_labels else 0.0
            chosen.split[n_gathered], chosen.weights[0, n_gathered] = split, weight
            total += weight
            n_gathered += 1
        for at in range(chosen.first[split], n_gathered):
            chosen.weights[1, at] = chosen.weights[0, at] / total
    chosen.first[-1] = n_gathered
    return n_listed, n_gathered
