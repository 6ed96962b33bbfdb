import functools
import statistics

import attrs
import numpy as np

from dtcore.plugin import Component, Context, Tree, flag, hookimpl, number
from dtcore_plugins.pruning.bottom_up import cheaper_as_leaves
from dtcore_plugins.pruning.estimate import SLACK, estimate_each
from dtcore_plugins.pruning.raising_top import prune_from_the_top


@attrs.frozen
class ErrorBased(Component):
    """C4.5's pruning, by an upper confidence limit on each leaf's errors (Quinlan 1993).

    A lower `confidence` prunes more. With `raising`, a node may also give way to its largest child's subtree.
    """

    traits = ("classification",)

    confidence: float = number(0.25, least=1e-7, most=1 - 1e-7)
    raising: bool = flag(True)

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        if tree.n_nodes == 1:
            return tree
        if self.raising:
            return prune_from_the_top(tree, context, *bound(self.confidence))
        estimates = np.empty(tree.n_nodes)
        estimate_each(context.steered(tree.structure).copy(), *bound(self.confidence), estimates)
        return tree.cut(cheaper_as_leaves(tree.structure, estimates, SLACK))


@functools.lru_cache
def bound(confidence: float) -> tuple[float, float]:
    """The confidence and its normal quantile, rounded through single precision as Weka's are."""
    single = np.float32(confidence)
    return float(single), statistics.NormalDist().inv_cdf(float(1 - single))
