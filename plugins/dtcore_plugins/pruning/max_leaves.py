import heapq

import attrs
import numpy as np

from dtcore.plugin import Component, Context, Tree, hookimpl, number
from dtcore_plugins.pruning.impurity import impurity

PRIORITY_BITS = 30
"""Falls are compared to this precision, so that a tie goes to the earlier node, whatever the rounding."""


@attrs.frozen
class MaxLeaves(Component):
    """At most `n` leaves, kept best first (Friedman, Hastie and Tibshirani 2000).

    From the root, it takes the test with the largest fall in impurity for each leaf added, while one fits.
    """

    n: int = number(20, least=1, whole=True)

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        if tree.n_leaves <= self.n:
            return tree
        first, n_children = (tree.structure.links[field].tolist() for field in ("first_child", "n_children"))
        added = np.maximum(tree.structure.links["n_children"] - 1, 1)
        digits, exponent = np.frexp(impurity(tree, context).savings / added)
        rank = (-np.ldexp(np.round(digits * 2**PRIORITY_BITS), exponent)).tolist()
        cut, room, waiting = np.ones(tree.n_nodes, np.bool_), self.n - 1, [(rank[0], 0)]
        while waiting and room:
            _, node = heapq.heappop(waiting)
            if n_children[node] - 1 <= room:
                cut[node], room = False, room - (n_children[node] - 1)
                for child in range(first[node], first[node] + n_children[node]):
                    if n_children[child]:
                        heapq.heappush(waiting, (rank[child], child))
        return tree.cut(cut)
