import attrs
import numpy as np

from dtcore.plugin import (
    WEIGHT_TOLERANCE,
    Bools,
    Component,
    Context,
    Floats,
    Nodes,
    OpenNodes,
    hookimpl,
    number,
)
from dtcore.plugin.compiled import brief_kernel


@attrs.frozen
class MinBranch(Component):
    """A test needs two branches with a known weight of `n` (Quinlan 1993).

    Each side of a cut needs `share` of the known weight per class, if that is more, but then at most `cap`.
    """

    n: float = number(2, least=0)
    share: float = number(0, least=0, most=1)
    cap: float | None = number(None, least=0)

    @hookimpl
    def dtcore_stop(self, nodes: Nodes) -> Bools:
        return nodes.weight < 2 * self.n - WEIGHT_TOLERANCE

    @hookimpl
    def dtcore_least_weight(self, nodes: OpenNodes, context: Context) -> Floats:
        least, cap = np.empty(nodes.missing_weight.shape), np.inf if self.cap is None else float(self.cap)
        share = self.share / context.n_classes
        _least(nodes.weight, nodes.missing_weight, context.ordered, float(self.n), share, cap, least)
        return least


@brief_kernel
def _least(
    weight: Floats, missing: Floats, ordered: Bools, n: float, share: float, cap: float, least: Floats
) -> None:
    for node in range(len(weight)):
        for column in range(len(ordered)):
            side = share * (weight[node] - missing[node, column]) if ordered[column] else 0.0
            capped = cap if side - cap > WEIGHT_TOLERANCE else side
            least[node, column] = n if side - n < WEIGHT_TOLERANCE else capped
