"""The variance between branches: the fall in squared error or, for class indicators, in Gini impurity."""

import numpy as np

from dtcore.plugin import Candidates, Floats
from dtcore.plugin.compiled import by_branch, kernel

BLOCK = 256
"""Candidates taken together: their running sums stay in the fastest cache."""


def variance_between(candidates: Candidates, first: int, stop: int) -> Floats:
    """`[candidate]`: the weighted variance of the branches' means, summed over these statistics."""
    tables, variances = by_branch(candidates.statistics), np.empty(len(candidates))
    scratch = np.empty((2 * len(tables) + 2, min(BLOCK, len(variances))))
    _variances(tables, candidates.nodes.counts.shape[1], first, stop, scratch, variances)
    return variances


@kernel
def _variances(
    tables: Floats, n_classes: int, first: int, stop: int, scratch: Floats, variances: Floats
) -> None:
    """Sums squared differences, never differences of squares, so that nothing cancels."""
    n_branches, total, mean = len(tables), scratch[-1], scratch[-2]
    for start in range(0, len(variances), BLOCK):
        sums = variances[start : start + BLOCK]
        for at in range(len(sums)):
            sums[at] = total[at] = 0.0
        for branch in range(n_branches):
            weight, inverse = scratch[branch], scratch[n_branches + branch]
            for label in range(n_classes):
                cells = tables[branch, label, start:]
                for at in range(len(sums)):
                    weight[at] = cells[at] + (weight[at] if label else 0.0)
            for at in range(len(sums)):
                total[at] += weight[at]
                inverse[at] = 1 / weight[at] if weight[at] > 0 else 0.0
        if n_branches == 2:
            for statistic in range(first, stop):
                left, right = tables[0, statistic, start:], tables[1, statistic, start:]
                for at in range(len(sums)):
                    difference = left[at] * scratch[2, at] - right[at] * scratch[3, at]
                    sums[at] += difference * difference
            for at in range(len(sums)):
                sums[at] *= scratch[0, at] * scratch[1, at] / (total[at] * total[at])
            continue
        for at in range(len(sums)):
            total[at] = 1 / total[at]
        for statistic in range(first, stop):
            for branch in range(n_branches):
                cells = tables[branch, statistic, start:]
                for at in range(len(sums)):
                    mean[at] = cells[at] * total[at] + (mean[at] if branch else 0.0)
            for branch in range(n_branches):
                cells, weight = tables[branch, statistic, start:], scratch[branch]
                for at in range(len(sums)):
                    difference = cells[at] * scratch[n_branches + branch, at] - mean[at]
                    sums[at] += weight[at] * total[at] * difference * difference
