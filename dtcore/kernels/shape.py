"""Walks over a tree's links. They take links that nobody has validated, so they check their own bounds."""

import numpy as np

from dtcore.arrays import Bools, Floats, Ints, Records
from dtcore.kernels.jit import brief_kernel
from dtcore.kernels.records import LEAF, NONE


@brief_kernel
def copy_breadth_first(
    tests: Records, links: Records, root: int, cut: Bools, kept: Ints, new_tests: Records, new_links: Records
) -> int:
    """Copy what the root reaches, with the `cut` nodes as leaves. Gives how many, or NONE for no tree."""
    size, n_kept, at = len(links), 1, 0
    kept[0] = root
    while at < n_kept:
        node = kept[at]
        new_tests[at], new_links[at] = tests[node], links[node]
        test, link = new_tests[at], new_links[at]
        first, n_children = link["first_child"], link["n_children"]
        if cut[node] or n_children == 0 or test["kind"] == LEAF:
            test["kind"], test["threshold"] = LEAF, np.nan
            test["column"] = test["below"] = test["otherwise"] = link["first_child"] = NONE
            test["first_value"] = test["n_values"] = 0
            link["n_children"] = link["first_surrogate"] = link["n_surrogates"] = 0
        elif first < 1 or n_children < 0 or first > size - n_children or n_kept > size - n_children:
            return NONE
        else:
            link["first_child"] = n_kept
            for branch in range(n_children):
                kept[n_kept] = first + branch
                n_kept += 1
        at += 1
    return n_kept


@brief_kernel
def trace_lineage(links: Records, parents: Ints, depths: Ints) -> bool:
    """Fill in each node's parent and depth. Gives whether the links are a tree in breadth-first order."""
    size, n_seen = len(links), 1
    parents[0], depths[0] = NONE, 0
    for node in range(size):
        n_children = links[node]["n_children"]
        if node >= n_seen or n_children < 0 or n_children > size - n_seen:
            return False
        if n_children > 0 and links[node]["first_child"] != n_seen:
            return False
        for _ in range(n_children):
            parents[n_seen], depths[n_seen] = node, depths[node] + 1
            n_seen += 1
    return True


@brief_kernel
def add_to_parents(parents: Ints, sums: Floats) -> None:
    """Replace each inner node's row of sums[node, :] by the sum of its children's, from the leaves up."""
    for node in range(len(parents) - 1, 0, -1):
        parent = parents[node]
        is_last_child = node + 1 == len(parents) or parents[node + 1] != parent
        for at in range(sums.shape[1]):
            sums[parent, at] = sums[node, at] + (0.0 if is_last_child else sums[parent, at])
