"""Tests that a table's branches do not differ: Pearson's for classes, and the F test for a number.

A *surprise* is -ln of a p-value. Unlike p-values, those of large tables do not round to 0, and so tie.
"""

import math

import numpy as np

from dtcore.plugin import Component, Context, DataError, Floats, OpenNodes, Rows, hookimpl
from dtcore.plugin.compiled import step
from dtcore_plugins.criterion.chi_square import minus_log_tail
from dtcore_plugins.criterion.squared_error import residuals

ROUNDING = 1e-12
"""What is left of a sum of squares is only rounding, if it is this small a part of it."""

CONVERGED = 1e-15


def require_plain_target(component: object, context: Context) -> None:
    n_quantities = len(context.target.quantities)
    if n_quantities > 1 or (n_quantities and context.n_classes > 1):
        raise DataError(f"{component} tests classes or one number, and this target is neither.")


class Testing(Component):
    """A base for the components that work out p-values from tables."""

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        require_plain_target(self, context)

    @hookimpl
    def dtcore_statistics(self, rows: Rows, context: Context) -> Floats | None:
        if not len(context.target.quantities):
            return None
        residual = residuals(rows)[:, 0]
        return np.array([residual, residual**2]).T


def tested(statistics: Floats, nodes: OpenNodes, context: Context) -> Floats:
    """What `surprise` reads of some statistics: the class weights, or the weight and the component's own sums."""
    if not len(context.target.quantities):
        return np.array(statistics[..., : context.n_classes], order="C")
    start = nodes.own_sums.start
    return np.array(statistics[..., [0, start, start + 1]], order="C")


@step
def surprise(table: Floats, is_numeric: bool, totals: Floats) -> float:
    """Of `table[branch, class]`, or of `table[branch, (weight, sum, sum of squares)]`. `totals` is scratch."""
    for at in range(len(totals)):
        totals[at] = table[:, at].sum()
    return _analysis_of_variance(table, totals) if is_numeric else _pearson(table, totals)


@step
def _pearson(table: Floats, totals: Floats) -> float:
    whole, statistic, n_branches, n_cells = totals.sum(), 0.0, 0, 0
    for branch in range(len(table)):
        share = table[branch].sum() / whole
        if share > 0:
            n_branches, n_cells = n_branches + 1, 0
            for label in range(len(totals)):
                expected = share * totals[label]
                if expected > 0:
                    statistic += (table[branch, label] - expected) ** 2 / expected
                    n_cells += 1
    return minus_log_tail((n_branches - 1) * (n_cells - 1), statistic / 2)


@step
def _analysis_of_variance(table: Floats, totals: Floats) -> float:
    weight, mean, between, n_branches = totals[0], totals[1] / totals[0], 0.0, 0
    for branch in range(len(table)):
        if table[branch, 0] > 0:
            between += table[branch, 0] * (table[branch, 1] / table[branch, 0] - mean) ** 2
            n_branches += 1
    squares, noise = totals[2] - weight * mean * mean, ROUNDING * totals[2]
    if min(squares, between) <= noise or not 2 <= n_branches < weight:
        return 0.0
    explained = between / squares if squares - between > noise else 1 - ROUNDING
    a, b = (weight - n_branches) / 2, (n_branches - 1) / 2
    # The p-value is the incomplete beta function I(1 - explained; a, b).
    log_beta = math.lgamma(a) + math.lgamma(b) - math.lgamma(a + b)
    log_front = a * math.log1p(-explained) + b * math.log(explained) - log_beta
    if 1 - explained < (a + 1) / (a + b + 2):
        return float(math.log(a * _beta_fraction(1 - explained, a, b)) - log_front)
    return -math.log1p(-math.exp(log_front) / (b * _beta_fraction(explained, b, a)))


@step
def _beta_fraction(x: float, a: float, b: float) -> float:
    """The continued fraction under the incomplete beta function, by Lentz's method."""
    value, upper, lower = 1.0, 1.0, 0.0
    for term in range(1, 100_000):
        m = term // 2
        top = x * (-(a + m) * (a + b + m) if term & 1 else m * (b - m)) / ((a + term - 1) * (a + term))
        upper, lower = 1 + top / upper, 1 / (1 + top * lower)
        value *= upper * lower
        if term & 1 and abs(upper * lower - 1) < CONVERGED:
            break
    return value
