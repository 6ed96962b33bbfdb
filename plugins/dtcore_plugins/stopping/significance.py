import math

import attrs
import numpy as np

from dtcore.plugin import Bools, Component, Context, Floats, Ints, RecipeError, Splits, hookimpl, number
from dtcore.plugin.compiled import brief_kernel
from dtcore_plugins.criterion.chi_square import minus_log_tail


@attrs.frozen
class Significance(Component):
    """A node is a leaf unless its best test has a p-value of at most `level` (Quinlan 1986).

    The p-value is that of the chi-square test that branch and target are independent, on the rows with a
    value. In regression, the statistic is their weight times the share of their variance that it explains.
    """

    level: float = number(0.01, least=0, most=1, exclusive=True)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        if len(context.dataset.target_names) > 1:
            raise RecipeError("significance tests one target, and y has several.")

    @hookimpl
    def dtcore_accept(self, splits: Splits, context: Context) -> Bools:
        statistic, freedom = _explained(splits) if len(context.target.quantities) else _pearson(splits)
        _to_surprise(statistic, freedom)
        return statistic >= -math.log(self.level)


def _pearson(splits: Splits) -> tuple[Floats, Ints]:
    starts, counts = splits.first[:-1], splits.branch_counts
    of_class = np.add.reduceat(counts, starts)
    expected = of_class[splits.split] * splits.known_share[:, None]
    terms = np.divide((counts - expected) ** 2, expected, out=np.zeros(counts.shape), where=expected > 0)
    freedom = (splits.n_branches - 1) * (np.count_nonzero(of_class, axis=1) - 1)
    return np.add.reduceat(terms.sum(axis=1), starts), freedom


def _explained(splits: Splits) -> tuple[Floats, Ints]:
    rows, starts, first = splits.nodes.rows, splits.first[:-1], np.zeros(len(splits.nodes), np.int64)
    first[splits.node] = starts
    known = splits.row_branch >= 0
    branch, weights = (rows.spread(first) + splits.row_branch)[known], rows.weight[known]
    # Measured from one of the known targets, so that equal ones leave nothing, not even rounding.
    y, origin = rows.quantities[known, 0], np.zeros(len(splits))
    split = splits.split[branch]
    origin[split] = y
    y -= origin[split]
    means = np.bincount(branch, weights * y, len(splits.split)) / splits.branch_weight
    mean = np.add.reduceat(splits.known_share * means, starts)
    between = np.add.reduceat(splits.branch_weight * (means - mean[splits.split]) ** 2, starts)
    total = np.bincount(split, weights * (y - mean[split]) ** 2, len(splits))
    share = np.divide(between, total, out=np.zeros(len(splits)), where=total > 0)
    return share * np.add.reduceat(splits.branch_weight, starts), splits.n_branches - 1


@brief_kernel
def _to_surprise(statistics: Floats, freedom: Ints) -> None:
    """Replace each statistic by -ln of its p-value."""
    for at in range(len(statistics)):
        statistics[at] = minus_log_tail(freedom[at], statistics[at] / 2)
