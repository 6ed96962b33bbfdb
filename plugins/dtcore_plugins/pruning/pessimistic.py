import attrs
import numpy as np

from dtcore.plugin import WEIGHT_TOLERANCE, Component, Context, Tree, hookimpl, number

CORRECTION = 0.5
"""The continuity correction: each leaf is charged half an error more, or half its weight if less."""


@attrs.frozen
class Pessimistic(Component):
    """From the root down, a subtree stays only if it clearly beats a leaf (Quinlan 1987).

    Each leaf is charged half an extra error, and the subtree must win by more than `se` standard errors.
    """

    traits = ("classification",)

    se: float = number(1, least=0, most=1e100)

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        rows, target = context.recount(tree), context.target
        weight = rows.weight
        as_leaf = target.loss(target.estimate(rows), rows) + CORRECTION * np.minimum(weight, 1)
        beneath = tree.structure.subtree_sums(as_leaf)
        standard_error = np.sqrt(beneath * np.maximum(weight - beneath, 0) / weight)
        return tree.cut(as_leaf <= beneath + self.se * standard_error + WEIGHT_TOLERANCE)
