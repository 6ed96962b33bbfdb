"""The price of a leaf at which each node is pruned, for all prices in one pass."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.plugin import Floats, Ints, Structure
from dtcore.plugin.compiled import NONE, kernel, step


def weakest_links(structure: Structure, savings: Floats) -> Floats:
    """`[node]`: the least price of a leaf at which the cheapest subtree has no test there; -inf at a leaf.

    `savings[node]` is what its test saves if its children are leaves. No price is above its parent's.
    """
    added = structure.links["n_children"] - 1.0
    prices, heaps = np.full(structure.n_nodes, -np.inf), np.full((3, structure.n_nodes), NONE, np.int64)
    _pool(structure.parents, np.array(savings, np.float64), added, heaps, prices)
    return prices


def still_there(by_node: ArrayLike, gone_at: Ints, n_steps: int) -> Floats:
    """`[step]`: the total over the nodes that are pruned only at a later step."""
    return np.bincount(gone_at, by_node, n_steps + 1)[:0:-1].cumsum()[::-1]


@step
def _merged(one: int, other: int, prices: Floats, left: Ints, right: Ints) -> int:
    """The top of the union of two skew heaps that have the highest price on top."""
    top = tail = NONE
    while one != NONE or other != NONE:
        if one == NONE or (other != NONE and prices[other] > prices[one]):
            one, other = other, one
        if tail == NONE:
            top = one
        else:
            left[tail] = one
        if other == NONE:
            break
        tail, one = one, right[one]
        right[tail] = left[tail]
    return top


@kernel
def _pool(parents: Ints, savings: Floats, added: Floats, heaps: Ints, prices: Floats) -> None:
    """From the leaves up, a test takes in the groups beneath it that would outlast it: they go together."""
    beneath, left, right = heaps[0], heaps[1], heaps[2]
    for node in range(len(parents) - 1, -1, -1):
        if added[node] < 0:
            continue
        top = beneath[node]
        while top != NONE and prices[top] * added[node] >= savings[node]:
            savings[node] += savings[top]
            added[node] += added[top]
            top = _merged(left[top], right[top], prices, left, right)
        prices[node] = savings[node] / added[node] if added[node] else -np.inf
        left[node] = top
        if node:
            beneath[parents[node]] = _merged(beneath[parents[node]], node, prices, left, right)
    for node in range(1, len(parents)):
        prices[node] = min(prices[node], prices[parents[node]])
