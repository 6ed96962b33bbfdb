"""The permutation test that a column and the target are independent (Strasser and Weber 1999), in quadratic form.

On the rows with a value, of weight w, the statistic is (w - 1) times:

    two numbers             their squared correlation
    a number, categories    the share of the number's variance that lies between the categories
    two sets of categories  Pearson's statistic / w

It is taken as chi-square. Its degrees of freedom are the product of those of the two sides: 1 for a number, and
for categories, one less than are present. An ordinal column counts as the positions of its levels.
"""

import numpy as np

from dtcore.plugin import Bools, Context, Floats, Ints, OpenNodes
from dtcore.plugin.compiled import kernel, step
from dtcore_plugins.criterion.chi_square import minus_log_tail

UNTESTED = -1.0


def surprises(nodes: OpenNodes, tried: Bools, context: Context) -> Floats:
    """`[node, column]`: -ln of the p-value. It is UNTESTED where the column or its rows' target has one value."""
    rows, found = nodes.rows, np.full(tried.shape[::-1], UNTESTED)
    n_classes, weights = 0 if len(context.target.quantities) else context.n_classes, np.array(rows.weight)
    y, index = (
        np.array(rows.label if n_classes else rows.quantities[:, 0], np.float64),
        rows.index.astype(np.intp),
    )
    scratch = np.empty((3, np.diff(rows.first).max()))
    for position in np.flatnonzero(tried.any(axis=0)):
        column, x = context.columns[position], context.dataset.table.cells[position].take(index)
        x = np.asarray(x, np.float64) if column.kind == "numeric" else np.where(x < 0, np.nan, x)
        n_values = 0 if context.ordered[position] else len(column.categories)
        sums, wanted = np.zeros((n_values + 1, n_classes + 2)), tried[:, position].nonzero()[0]
        by_class = np.zeros((n_classes, 2))
        _test_each(x, y, weights, rows.first, wanted, scratch, sums, by_class, found[position])
    return found.T


@kernel
def _test_each(
    xs: Floats,
    ys: Floats,
    weights: Floats,
    first: Ints,
    nodes: Ints,
    scratch: Floats,
    sums: Floats,
    by_class: Floats,
    found: Floats,
) -> None:
    has_values, has_classes = len(sums) > 1, len(by_class) > 0
    for node in nodes:
        n_known = 0
        for row in range(first[node], first[node + 1]):
            scratch[0, n_known], scratch[1, n_known], scratch[2, n_known] = xs[row], ys[row], weights[row]
            n_known += xs[row] == xs[row]
        x, y, weight = scratch[0, :n_known], scratch[1, :n_known], scratch[2, :n_known]
        whole = weight.sum()
        if (
            not n_known
            or not (has_values or _standardise(x, weight, whole))
            or not (has_classes or _standardise(y, weight, whole))
        ):
            continue
        if has_values and has_classes:
            share, freedom = _contingency(x, y, weight, sums, by_class[:, 0])
        elif has_values:
            share, freedom = _between(x, y, weight, sums)
        elif has_classes:
            share, freedom = _between(y, x, weight, by_class)
        else:
            share, freedom = 0.0, 1
            for row in range(n_known):
                share += weight[row] * x[row] * y[row]
            share *= share / whole
        if freedom:
            found[node] = minus_log_tail(freedom, share / whole * max(whole - 1, 0.0) / 2)


@step
def _standardise(x: Floats, weight: Floats, whole: float) -> bool:
    """Give it a mean of 0 and a variance of 1, unless it is constant. An infinity counts as the farthest number."""
    low, high, mean, variance = np.inf, -np.inf, 0.0, 0.0
    for value in x:
        low, high = (min(low, value), max(high, value)) if abs(value) < np.inf else (low, high)
    if not low < high:  # only infinities can tell the rows apart
        middle = low if low == high else 0.0
        for row in range(len(x)):
            x[row] = np.sign(x[row] - middle)
        low, high = -1.0, 1.0
    middle, reach = low / 2 + high / 2, max(high / 2 - low / 2, 5e-324)
    for row in range(len(x)):
        x[row] = (min(max(x[row], low), high) - middle) / reach  # so that no square overflows
        mean += weight[row] * x[row]
    for row in range(len(x)):
        x[row] -= mean / whole
        variance += weight[row] * x[row] * x[row]
    unit = np.sqrt(whole / variance) if variance else 0.0
    for row in range(len(x)):
        x[row] *= unit
    return variance > 0


@step
def _between(groups: Floats, x: Floats, weight: Floats, sums: Floats) -> tuple[float, int]:
    """The sum of squares between the groups, and its degrees of freedom. `sums` is left as it came: all 0."""
    squares, n_groups = 0.0, 0
    for row in range(len(x)):
        sums[int(groups[row]), 0] += weight[row]
        sums[int(groups[row]), 1] += weight[row] * x[row]
    for row in range(len(x)):
        own = sums[int(groups[row])]
        if own[0] > 0:
            squares, n_groups = squares + own[1] * own[1] / own[0], n_groups + 1
            own[0] = own[1] = 0.0
    return squares, n_groups - 1


@step
def _contingency(x: Floats, y: Floats, weight: Floats, table: Floats, totals: Floats) -> tuple[float, int]:
    """Pearson's statistic and its degrees of freedom. `table` is left as it came: all 0."""
    totals[:], statistic, n_values, n_classes = 0.0, 0.0, 0, 0
    for row in range(len(x)):
        table[int(x[row]), int(y[row])] += weight[row]
        table[int(x[row]), -1] += weight[row]
        totals[int(y[row])] += weight[row]
    whole = totals.sum()
    for row in range(len(x)):
        own = table[int(x[row])]
        if own[-1] > 0:
            n_values, n_classes = n_values + 1, 0
            for label in range(len(totals)):
                expected = own[-1] * totals[label] / whole
                if expected > 0:
                    statistic, n_classes = statistic + (own[label] - expected) ** 2 / expected, n_classes + 1
            own[:] = 0.0
    return statistic, (n_values - 1) * (n_classes - 1)
