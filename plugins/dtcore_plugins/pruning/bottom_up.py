"""The walk that several pruners share."""

import numpy as np

from dtcore.plugin import Bools, Floats, Structure
from dtcore.plugin.compiled import Records, brief_kernel


def cheaper_as_leaves(structure: Structure, cost: Floats, slack: float = 0.0) -> Bools:
    """`[node]`: whether its `cost` as a leaf is at most `slack` above its subtree's, itself so pruned."""
    cut = np.zeros(structure.n_nodes, np.bool_)
    _walk(structure.links, np.array(cost, np.float64).reshape(cut.shape), float(slack), cut)
    return cut


@brief_kernel
def _walk(links: Records, cost: Floats, slack: float, cut: Bools) -> None:
    for node in range(len(links) - 1, -1, -1):
        if links[node]["n_children"]:
            beneath = 0.0
            for branch in range(links[node]["n_children"]):
                beneath += cost[links[node]["first_child"] + branch]
            cut[node] = cost[node] <= beneath + slack
            cost[node] = cost[node] if cut[node] else beneath
