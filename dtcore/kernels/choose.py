"""Small loops over candidates, for choosing among them and checking what hooks say of them."""

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints, Records, frozen
from dtcore.kernels.jit import brief_kernel, kernel
from dtcore.kernels.records import BRANCH, CATEGORIES, CODE, CUT, NONE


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


@kernel
def first_best(
    scores: Floats, first: Ints, relative: float, floor: float, best: Ints, best_score: Floats, margin: Floats
) -> None:
    """The last score in each group to beat the record by more than the margin, which is updated to the one used."""
    for group in range(len(best)):
        own = scores[first[group] : first[group + 1]]
        best[group], best_score[group] = -1, -np.inf
        needed = floor + margin[group]
        for at in range(len(own)):
            if own[at] > needed:
                best[group], best_score[group] = first[group] + at, own[at]
                needed = own[at] + max(margin[group], relative * abs(own[at]))
        if best[group] >= 0:
            margin[group] = max(margin[group], relative * abs(best_score[group]))


def first_best_in_rows(scores: Floats, margin: Floats, relative: float) -> tuple[Ints, Floats]:
    """`first_best` along each row of a matrix: its position there, or -1, and its score."""
    first = np.arange(0, scores.size + 1, scores.shape[1])
    best, best_score = np.empty(len(scores), np.int64), np.empty(len(scores))
    first_best(frozen(scores.ravel()), frozen(first), relative, -np.inf, best, best_score, margin)
    return np.maximum(best - first[:-1], -1), best_score


@brief_kernel
def lay_out_offers(sizes: Ints, widths: Ints, score: Floats, places: Ints) -> int:
    """Clear the offers and give each room for its column's width, or its node's rows. Returns the room in all."""
    room = 0
    for node in range(len(sizes)):
        for column in range(len(widths)):
            score[node, column] = -np.inf
            places[0, node, column], places[1, node, column], places[2, node, column] = room, 0, 0
            room += min(sizes[node], widths[column])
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


@brief_kernel
def gather_tests(
    nodes: Ints, columns: Ints, ordered: Bools, all_codes: Ints, rows: NDArray[np.uint32], n_classes: int,
    first: Ints, n_values: Ints, n_branches: Ints, codes: Ints, branches: Ints, statistics: Floats,
    tests: Records, groups: Ints, first_branch: Ints, owner: Ints, gathered: Floats, weights: Floats,
) -> tuple[int, int]:  # fmt: skip
    """Copy some offers out as tests. Returns the numbers of listed categories and of branches.

    Until thresholds are placed, a cut holds the rank below it as its threshold and the rank above it in
    `first_value`. `weights` gets each branch's weight, then its share.
    """
    n_listed = n_gathered = 0
    for split in range(len(nodes)):
        node, column, test = nodes[split], columns[split], tests[split]
        origin = first[node, column]
        test["kind"], test["column"] = CUT if ordered[column] else CATEGORIES, column
        if ordered[column]:
            low, high = codes[origin], codes[origin + 1]
            if low < 0:  # the entries on either side, whose ranks were not worth fetching until now
                low, high = all_codes[column, rows[~low]], all_codes[column, rows[~high]]
            test["threshold"], test["below"], test["otherwise"] = low, 0, 1
            test["first_value"], test["n_values"] = high, 0
        else:
            test["threshold"], test["below"], test["otherwise"] = np.nan, NONE, NONE
            test["first_value"], test["n_values"] = n_listed, n_values[node, column]
            for at in range(origin, origin + n_values[node, column]):
                groups[n_listed, CODE], groups[n_listed, BRANCH] = codes[at], branches[at]
                n_listed += 1
        first_branch[split], total = n_gathered, 0.0
        for at in range(origin, origin + n_branches[node, column]):
            weight = 0.0
            for statistic in range(statistics.shape[1]):
                gathered[n_gathered, statistic] = statistics[at, statistic]
                weight += statistics[at, statistic] if statistic < n_classes else 0.0
            owner[n_gathered], weights[0, n_gathered] = split, weight
            total += weight
            n_gathered += 1
        for at in range(first_branch[split], n_gathered):
            weights[1, at] = weights[0, at] / total
    first_branch[-1] = n_gathered
    return n_listed, n_gathered
