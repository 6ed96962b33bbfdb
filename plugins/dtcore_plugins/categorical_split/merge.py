import attrs
import numpy as np

from dtcore.plugin import Context, Ints, Values, hookimpl, number
from dtcore_plugins.categorical_split.merging import MOST_VALUES, merged
from dtcore_plugins.criterion.p_values import Testing, tested

DIGITS = 10
"""Means that agree to this many places differ only by rounding."""


@attrs.frozen
class Merge(Testing):
    """A branch for each group of categories that differs significantly from the others (Kass 1980, CHAID).

    Choose it for shallow trees with few idle branches. The two groups with the highest p-value are merged while
    it is above `level`, and then any that is too light for a branch joins the one that it resembles most. More than
    255 categories are first put in order of their targets, and pooled with their neighbours into 255.
    """

    traits = ("many_branches", "pools_values")

    level: float = number(0.05, least=1e-300, most=1)

    @hookimpl
    def dtcore_group(self, values: Values, context: Context) -> Ints:
        is_present = values.one_each < values.n_values[:, None]
        pools = _pools(values, context)
        first = np.append(0, ((pools * is_present).max(axis=1) + 2).cumsum())
        places = (first[:-1, None] + pools)[is_present]
        tables = np.zeros((first[-1], values.statistics.shape[2]))
        np.add.at(tables, places, values.statistics[is_present])
        tables[first[1:] - 1] = values.missing_statistics
        least, grouping = values.spread(values.nodes.least_weight), np.zeros(is_present.shape, np.int64)
        groups = merged(tables, first, least, values.nodes, context, level=self.level, is_ordered=False)
        grouping[is_present] = groups[places]
        return grouping


def _pools(values: Values, context: Context) -> Ints:
    """`[candidate, value]`: its place among at most MOST_VALUES. Values with equal targets share one."""
    pools = np.tile(values.one_each, (len(values), 1))
    for at in (values.n_values > MOST_VALUES).nonzero()[0]:
        table = tested(values.statistics[at, : values.n_values[at]], values.nodes, context)
        if len(context.target.quantities):
            keys = table[:, 1] / table[:, 0] / np.sqrt(values.nodes.variance[values.node[at]])
        else:  # by the class that it has most in excess, and then by how much
            excess = (table / table.sum(axis=1, keepdims=True) - table.sum(axis=0) / table.sum()).round(
                DIGITS
            )
            keys = excess.argmax(axis=1) + excess.max(axis=1)
        keys = keys.round(DIGITS)
        parts = np.sort(keys).searchsorted(keys) * MOST_VALUES // len(keys)
        pools[at, : len(keys)] = np.unique(parts, return_inverse=True)[1]
    return pools
