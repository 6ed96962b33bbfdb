import heapq
from collections.abc import Generator
from typing import Any

import attrs
import numpy as np

from dtcore.plugin import BestFirst, Component, Context, Floats, Splits, Tree, Values, hookimpl, number
from dtcore_plugins.categorical_split.subset import Subset
from dtcore_plugins.pruning.impurity import falls_in_tree, falls_of_splits

PRIORITY_BITS = 30
"""Falls are compared to this precision, so that a tie goes to the earlier node, whatever the rounding."""


@attrs.frozen
class MaxLeaves(Component):
    """At most `n` leaves, grown best first (Friedman, Hastie and Tibshirani 2000).

    It always makes the test with the largest fall in impurity for each leaf added. Where a branch for each
    category would not fit, the categories are put into two groups.
    """

    traits = ("pools_values",)

    n: int = number(20, least=1, whole=True)

    @hookimpl
    def dtcore_order(self, context: Context) -> BestFirst:
        def priority(splits: Splits) -> Floats:
            return _rounded(falls_of_splits(splits, context) / (splits.n_branches - 1))

        limits = (one.n for one in context.recipe.pruning if isinstance(one, MaxLeaves))
        return BestFirst(min(limits, default=self.n), priority)

    @hookimpl(wrapper=True)
    def dtcore_group(self, values: Values, context: Context) -> Generator[None, Any, Any]:
        grouping = yield
        if values.n_values.max() <= values.nodes.most_branches:
            return grouping
        is_present = values.one_each < values.n_values[:, None]
        in_order = np.sort(np.where(is_present, grouping, -1), axis=1)
        too_wide = np.count_nonzero(np.diff(in_order, prepend=-1), axis=1) > values.nodes.most_branches
        if not too_wide.any():
            return grouping
        return np.where(too_wide[:, None], context.ask(Subset(), "dtcore_group", values=values), grouping)

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        """An earlier pruner may have grown another tree, or added leaves. It is cut in the same order."""
        if tree.n_leaves <= self.n:
            return tree
        first, n_children = (tree.structure.links[field].tolist() for field in ("first_child", "n_children"))
        added = np.maximum(tree.structure.links["n_children"] - 1, 1)
        rank = (-_rounded(falls_in_tree(tree, context).savings / added)).tolist()
        cut, room, waiting = np.ones(tree.n_nodes, np.bool_), self.n - 1, [(rank[0], 0)]
        while waiting and room:
            _, node = heapq.heappop(waiting)
            if n_children[node] - 1 <= room:
                cut[node], room = False, room - (n_children[node] - 1)
                for child in range(first[node], first[node] + n_children[node]):
                    if n_children[child]:
                        heapq.heappush(waiting, (rank[child], child))
        return tree.cut(cut)


def _rounded(falls: Floats) -> Floats:
    digits, exponent = np.frexp(falls)
    return np.ldexp(np.round(digits * 2**PRIORITY_BITS), exponent - PRIORITY_BITS)  # type: ignore[no-any-return]
