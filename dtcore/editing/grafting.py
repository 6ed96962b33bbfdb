"""Put subtrees in the place of nodes, and keep the result within a number of leaves."""

import heapq
from collections.abc import Mapping

import attrs
import numpy as np

from dtcore.arrays import Bools
from dtcore.targets import Summary, Target
from dtcore.tree import Structure
from dtcore.tree.grafting import graft


def grafted(stock: Structure, subtrees: Mapping[int, Structure]) -> tuple[Structure, Bools]:
    """The tree with each node replaced by its subtree, and `[node]`: whether its test came with one.

    The counts of the new nodes are still to be made.
    """
    blank = {
        node: attrs.evolve(
            one,
            **{
                name: np.zeros((one.n_nodes, getattr(stock, name).shape[1])) for name in ("counts", "moments")
            },
        )
        for node, one in subtrees.items()
    }
    whole, sources = graft(stock, blank)
    return whole, sources >= stock.n_nodes


def within_leaves(structure: Structure, is_new: Bools, most_leaves: int, target: Target) -> Structure:
    """Of the new tests, those that lower the impurity most for each leaf added, as far as there is room."""
    counts, weight = structure.counts, structure.counts.sum(axis=1)
    summary = Summary(counts, np.where(weight > 0, weight, 1), weight - counts.max(axis=1), structure.moments)
    impurity, links = weight * target.variance(summary), structure.links
    fall = impurity - np.bincount(structure.parents[1:], impurity[1:], structure.n_nodes)
    added = np.maximum(links["n_children"] - 1, 0)
    rank, cut = (-fall / np.maximum(added, 1)).tolist(), is_new.copy()
    room, is_open = most_leaves - 1 - int(added[~is_new].sum()), is_new & (added > 0)
    tops = is_open & np.append(True, ~is_new[structure.parents[1:]])
    waiting = sorted((rank[node], node) for node in np.flatnonzero(tops).tolist())
    while waiting:
        _, node = heapq.heappop(waiting)
        if added[node] <= room:
            cut[node], room, first = False, room - added[node], int(links["first_child"][node])
            for child in range(first, first + links["n_children"][node]):
                if is_open[child]:
                    heapq.heappush(waiting, (rank[child], child))
    return structure.compact(cut)[0]
