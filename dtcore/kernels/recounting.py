"""Add up the parts of rows that end at a tree's nodes, from the leaves to the root."""

from dtcore.arrays import Floats, Ints
from dtcore.kernels.jit import kernel, step


@kernel
def add_to_ancestors(parents: Ints, totals: Floats) -> None:
    """Add each node's `totals[node, :]` to those of all the nodes above it."""
    for node in range(len(parents) - 1, 0, -1):
        for at in range(totals.shape[1]):
            totals[parents[node], at] += totals[node, at]


@step
def _merge(moments: Floats, weight: float, mean: float, squares: float) -> None:
    """Add a set of values to `moments[(weight, mean, sum of squared deviations)]` (Chan, Golub and LeVeque)."""
    total = moments[0] + weight
    if weight > 0:
        distance, share = mean - moments[1], weight / total
        moments[2] += squares + distance * (distance * moments[0] * share)
        moments[0], moments[1] = total, moments[1] + distance * share


@kernel
def measure_parts(parents: Ints, nodes: Ints, weights: Floats, values: Floats, moments: Floats) -> None:
    """Fill `moments[node, (weight, mean, sum of squared deviations)]`, which start as 0, for all that is beneath."""
    for part in range(len(nodes)):
        if values[part] == values[part]:
            _merge(moments[nodes[part]], weights[part], values[part], 0.0)
    for node in range(len(parents) - 1, 0, -1):
        _merge(moments[parents[node]], moments[node, 0], moments[node, 1], moments[node, 2])


@kernel
def merge_moments(added: Floats, moments: Floats) -> None:
    """Add the values of `added[node]` to those of `moments[node]`. Both are as `measure_parts` fills them."""
    for node in range(len(moments)):
        _merge(moments[node], added[node, 0], added[node, 1], added[node, 2])


@kernel
def lay_out_parts(parents: Ints, n_own: Ints, n_beneath: Ints, first: Ints) -> None:
    """Where each node's parts start if it has its own first, and then each child's in turn."""
    first[0] = 0
    for node in range(1, len(parents)):
        if parents[node] == parents[node - 1]:
            first[node] = first[node - 1] + n_beneath[node - 1]
        else:
            first[node] = first[parents[node]] + n_own[parents[node]]
