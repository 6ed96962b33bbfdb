import attrs
import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Component, Context, Floats, Tree, hookimpl, number, option
from dtcore_plugins.pruning.costs import SubtreeCosts, losses, training_losses
from dtcore_plugins.pruning.impurity import falls_in_tree
from dtcore_plugins.pruning.path import PruningPath
from dtcore_plugins.pruning.weakest_link import still_there, weakest_links

SAME_ALPHA = 1e-9
"""Alphas within this part of each other are one: they differ only by the rounding of sums."""


@attrs.frozen
class CostComplexity(Component):
    """CART's pruning: the smallest subtree with the least cost + `alpha` x leaves (Breiman et al. 1984).

    The `cost` is "errors" (squared, in regression) or "impurity", per unit of weight. Without `alpha`, it
    takes the smallest subtree whose errors over seeded `folds` are within `se` standard errors of the least.
    The subtrees are listed in `tree.notes["pruning_path"]`.
    """

    alpha: float | None = number(None, least=0)
    cost: str = option("errors", "impurity")
    folds: int = number(10, least=2, whole=True)
    se: float = number(0, least=0, most=1e100)

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        subtrees, prices = self._prices(tree, context)
        ordered = np.unique(np.append(prices[prices > 0], 0.0))
        alphas = ordered[np.append(True, ordered[1:] > ordered[:-1] * (1 + SAME_ALPHA))]
        gone_at = np.maximum(alphas.searchsorted(prices, "right") - 1, 0)
        added = np.maximum(tree.structure.links["n_children"] - 1, 0)
        n_leaves = 1 + still_there(added, gone_at, len(alphas)).astype(np.int64)
        costs = (
            np.maximum(subtrees.root - still_there(subtrees.savings, gone_at, len(alphas)), 0)
            / context.weight
        )
        if self.alpha is None:
            path = PruningPath(alphas, n_leaves, costs, *self._cross_validate(alphas, context))
        else:
            chosen = int(alphas.searchsorted(self.alpha * (1 + SAME_ALPHA), "right")) - 1
            path = PruningPath(alphas, n_leaves, costs, chosen)
        context.notes["pruning_path"] = path
        return tree.cut(gone_at <= path.chosen)

    def _prices(self, tree: Tree, context: Context) -> tuple[SubtreeCosts, Floats]:
        subtrees = (training_losses if self.cost == "errors" else falls_in_tree)(tree, context)
        return subtrees, weakest_links(tree.structure, subtrees.savings) / context.weight

    def _cross_validate(self, alphas: Floats, context: Context) -> tuple[int, Floats | None, Floats | None]:
        if len(alphas) == 1 or not (folds := context.folds(self.folds)):
            return 0, None, None
        # Each subtree is tried at the geometric middle of the alphas for which it is the cheapest.
        middles = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf) * (1 + SAME_ALPHA)

        def try_fold(fold: int, tree: Tree, inner: Context) -> tuple[Floats, float]:
            held_out = context.recount(tree, folds[fold][1])
            subtrees = losses(tree, tree.values, held_out)
            gone_at = middles.searchsorted(self._prices(tree, inner)[1])
            return subtrees.root - still_there(subtrees.savings, gone_at, len(alphas)), held_out.weight[0]

        tried = context.regrow([growing for growing, _ in folds], try_fold)
        errors, weights = map(np.array, zip(*tried, strict=True))
        costs = np.maximum(errors.sum(axis=0), 0) / weights.sum()
        unit = costs.max() or 1.0  # so that the squares of squared errors neither overflow nor vanish
        variances = np.average(((errors / weights[:, None] - costs) / unit) ** 2, axis=0, weights=weights)
        standard_errors = unit * np.sqrt(variances / (len(folds) - 1))
        best = _last_within(costs, 0.0)
        return _last_within(costs, self.se * standard_errors[best]), costs, standard_errors


def _last_within(costs: Floats, margin: float) -> int:
    return int(np.flatnonzero(costs <= costs.min() + margin + TIE_TOLERANCE * costs[-1])[-1])
