"""Put subtrees in the place of nodes, and keep the result within a number of leaves."""

import heapq
from collections.abc import Mapping

import numpy as np

from dtcore.arrays import Bools, Ints
from dtcore.index.ranked import join_records
from dtcore.targets import Summary, Target
from dtcore.tree import Structure
from dtcore.tree.structure import LISTS


def grafted(stock: Structure, subtrees: Mapping[int, Structure]) -> tuple[Structure, Bools]:
    """The tree with each node replaced by its subtree, and `[node]`: whether its test came with one.

    The counts of the new nodes are still to be made.
    """
    pieces, joined = [stock, *subtrees.values()], {}
    tests, links, surrogates = (
        [getattr(one, name).copy() for one in pieces] for name in ("tests", "links", "surrogates")
    )
    for kind, name in LISTS.items():
        lists = [getattr(one, name) for one in pieces]
        joined[name] = np.concatenate(lists, dtype=lists[0].dtype)
        for own_tests, own_surrogates, start in zip(tests, surrogates, _starts(lists), strict=True):
            for records in (own_tests, own_surrogates):
                records["first_value"][records["kind"] == kind] += start
    for own, first_node, first_surrogate in zip(links, _starts(links), _starts(surrogates), strict=True):
        own["first_child"] += first_node
        own["first_surrogate"] += first_surrogate
    for node, own_tests, own_links in zip(subtrees, tests[1:], links[1:], strict=True):
        tests[0][node], links[0][node] = own_tests[0], own_links[0]
    added = [(0, sum(one.n_nodes for one in pieces[1:])), (0, 0)]
    whole, sources = Structure(
        tests=join_records(tests),
        links=join_records(links),
        surrogates=join_records(surrogates),
        shares=np.concatenate([one.shares for one in pieces]),
        counts=np.pad(stock.counts, added),
        moments=np.pad(stock.moments, added),
        **joined,
    ).compact()
    return whole.packed(), (sources >= stock.n_nodes) | np.isin(sources, list(subtrees))


def _starts(arrays: list[np.ndarray]) -> Ints:
    return np.cumsum([0, *map(len, arrays[:-1])])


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
