"""GUIDE's regression tree with constant leaves, written from the docs alone.

After Loh (2002), Statistica Sinica 12, 361-386, less the interaction tests and the bootstrap calibration.
"""

import attrs
import numpy as np
from scipy import special

import dtcore
from dtcore.plugin import DataError


def quartile_groups(values, weight):
    """Each value's quarter of the weight. Equal values stay together."""
    order = np.argsort(values)
    upto = weight[order].cumsum()
    # The slack keeps rounding from moving a quartile that falls exactly on a row.
    at = np.searchsorted(upto, upto[-1] * (np.array([0.25, 0.5, 0.75]) - 1e-9))
    return np.searchsorted(values[order][at], values)


def log_p_value(table):
    """Pearson's test of `table[sign, group]`."""
    table = table[table.sum(axis=1) > 0][:, table.sum(axis=0) > 0]
    if min(table.shape) < 2:
        return 0.0
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / table.sum()
    a, x = (table.shape[1] - 1) / 2, ((table - expected) ** 2 / expected).sum() / 2
    p = special.gammaincc(a, x)
    if p > 1e-300:
        return np.log(p)
    # Strong columns would all tie at 0, so use the first term of the tail's continued fraction.
    return a * np.log(x) - x - special.gammaln(a) - np.log(x + 1 - a)


def curvature(values, is_ordered, is_above, weight):
    """The log of the p-value of a column against the residuals' signs."""
    known = ~np.isnan(values)
    # Gaps are one more group, so that every column is tested on the same rows.
    group = np.zeros(len(values), dtype=int)
    if known.any():
        group[known] = 1 + (quartile_groups(values[known], weight[known]) if is_ordered else values[known])
    return log_p_value(np.array([np.bincount(group, weight * side) for side in (is_above, ~is_above)]))


@attrs.frozen
class ResidualSigns(dtcore.Component):
    """Chooses the column by a chi-square test of the residuals' signs."""

    traits = ("regression",)

    @dtcore.hookimpl
    def dtcore_start(self, context):
        if context.dataset.y.ndim > 1:
            raise DataError("residual_signs takes one target.")

    @dtcore.hookimpl
    def dtcore_choose_column(self, rivals, context):
        rows = rivals.nodes.rows
        cells = rows.cells()
        log_p = np.full(rivals.score.shape, np.inf)
        for node, scores in enumerate(rivals.score):
            own = slice(rows.first[node], rows.first[node + 1])
            y, weight = rows.y[own] - rows.y[own].min(), rows.weight[own]
            # A target at the mean is not above it, however the sum was rounded.
            is_above = y > np.average(y, weights=weight) * (1 + 1e-9)
            # A column with no allowed test gives way to the next.
            for column in np.flatnonzero(scores > -np.inf):
                log_p[node, column] = curvature(cells[own, column], context.ordered[column], is_above, weight)
        least = log_p.min(axis=1, keepdims=True)
        winner = np.isclose(log_p, least, rtol=1e-9, atol=1e-6).argmax(axis=1)
        score = rivals.score[np.arange(len(winner)), winner]
        return np.where(score > -np.inf, winner, -1), score


GUIDE = dtcore.CART_REGRESSION.replace(name="guide", missing="best_branch").add(ResidualSigns())
