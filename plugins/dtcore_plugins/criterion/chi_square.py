"""With each cell's expected weight taken as if branch and class were independent:

statistic = sum((weight - expected) ** 2 / expected)
score     = -log10(the chance of a larger one, on (branches - 1) * (classes - 1) degrees of freedom)
"""

import math

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Floats, hookimpl
from dtcore.plugin.compiled import by_branch, kernel, step
from dtcore_plugins.criterion.spread import BLOCK

NEGLIGIBLE = 1e-16
"""A series ends at a term that is this small a part of its sum."""

FAR = 40.0
"""Half a statistic beyond which the asymptotic series is right to rounding. Later, erfc underflows."""


@attrs.frozen
class ChiSquare(Component):
    """-log10 of the p-value of Pearson's test that branch and class are independent (Kass 1980, CHAID).

    Choose it to compare tests with different numbers of branches fairly. The degrees of freedom count only
    the branches and classes that occur. On the log scale, p-values far below 1e-308 still differ.
    """

    @hookimpl
    def dtcore_scale(self) -> float:
        return 1.0

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        tables, scores = by_branch(candidates.counts), np.empty(len(candidates))
        _log_worths(tables, np.empty((2 * len(tables) + 5, min(BLOCK, len(scores)))), scores)
        return scores


@step
def minus_log_tail(freedom: int, x: float) -> float:
    """-ln of the chance that a chi-square variable exceeds 2x: the upper incomplete gamma function."""
    if freedom <= 0 or x <= 0:
        return 0.0
    if freedom == 2:
        return x
    half_tail = math.erfc(math.sqrt(x)) if freedom & 1 and x <= FAR else 0.0
    if freedom == 1 and x <= FAR:
        return -math.log(half_tail)
    shape = freedom / 2
    log_density = (shape - 1) * math.log(x) - x - math.lgamma(shape)
    if x < shape:  # the lower tail's series
        total = term = x / shape
        while term > NEGLIGIBLE * total:
            shape += 1
            term *= x / shape
            total += term
        return -math.log1p(-math.exp(log_density) * total)
    total = term = 1.0
    while (shape >= 2 or x > FAR) and abs(term) > NEGLIGIBLE * total:  # down, two degrees at a time
        shape -= 1
        term *= shape / x
        total += term
    if half_tail:
        total += half_tail / math.exp(log_density)
    return -log_density - math.log(total)


@kernel
def _log_worths(tables: Floats, scratch: Floats, scores: Floats) -> None:
    n_branches, n_classes, _ = tables.shape
    total, n_filled, n_present, share, squares = (
        scratch[-1],
        scratch[-2],
        scratch[-3],
        scratch[-4],
        scratch[-5],
    )
    for start in range(0, len(scores), BLOCK):
        sums = scores[start : start + BLOCK]
        for row in range(len(scratch)):
            for at in range(len(sums)):
                scratch[row, at] = sums[at] = 0.0
        for branch in range(n_branches):
            weight, inverse = scratch[branch], scratch[n_branches + branch]
            for label in range(n_classes):
                cells = tables[branch, label, start:]
                for at in range(len(sums)):
                    weight[at] += cells[at]
            for at in range(len(sums)):
                total[at] += weight[at]
                n_filled[at] += weight[at] > 0
                inverse[at] = 1 / weight[at] if weight[at] > 0 else 0.0
        for label in range(n_classes):
            for branch in range(n_branches):
                cells = tables[branch, label, start:]
                for at in range(len(sums)):
                    share[at] += cells[at]
            for at in range(len(sums)):
                share[at] /= total[at]
            for branch in range(n_branches):
                cells, weight = tables[branch, label, start:], scratch[branch]
                for at in range(len(sums)):
                    excess = cells[at] - weight[at] * share[at]
                    squares[at] += excess * excess * scratch[n_branches + branch, at]
            for at in range(len(sums)):
                sums[at] += squares[at] / share[at] if share[at] > 0 else 0.0
                n_present[at] += share[at] > 0
                share[at] = squares[at] = 0.0
        for at in range(len(sums)):
            freedom = int((n_filled[at] - 1) * (n_present[at] - 1))
            sums[at] = minus_log_tail(freedom, sums[at] / 2) / math.log(10)
