import attrs
import numpy as np

from dtcore.plugin import (
    TIE_TOLERANCE,
    Component,
    Context,
    Floats,
    Tree,
    deal_folds,
    hookimpl,
    number,
    option,
)
from dtcore_plugins.pruning.impurity import impurity
from dtcore_plugins.pruning.ledger import Ledger, Sample, held_out_errors, training_errors
from dtcore_plugins.pruning.path import PruningPath
from dtcore_plugins.pruning.regrowing import earlier_pruners, regrow
from dtcore_plugins.pruning.weakest_link import weakest_links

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
        ledger, prices = self._prices(tree, context)
        ordered = np.unique(np.append(prices[prices > 0], 0.0))
        alphas = ordered[np.append(True, ordered[1:] > ordered[:-1] * (1 + SAME_ALPHA))]
        gone_at = np.maximum(alphas.searchsorted(prices, "right") - 1, 0)
        added = np.maximum(tree.structure.links["n_children"] - 1, 0)
        n_leaves = 1 + _still_there(added, gone_at, len(alphas)).astype(np.int64)
        costs = (
            np.maximum(ledger.root - _still_there(ledger.savings, gone_at, len(alphas)), 0) / context.weight
        )
        if self.alpha is None:
            path = PruningPath(alphas, n_leaves, costs, *self._cross_validate(alphas, context))
        else:
            chosen = int(alphas.searchsorted(self.alpha * (1 + SAME_ALPHA), "right")) - 1
            path = PruningPath(alphas, n_leaves, costs, chosen)
        context.notes["pruning_path"] = path
        return tree.cut(gone_at <= path.chosen)

    def _prices(self, tree: Tree, context: Context) -> tuple[Ledger, Floats]:
        ledger = (training_errors if self.cost == "errors" else impurity)(tree, context)
        return ledger, weakest_links(tree.structure, ledger.savings) / context.weight

    def _cross_validate(self, alphas: Floats, context: Context) -> tuple[int, Floats | None, Floats | None]:
        earlier, n_folds = earlier_pruners(self, context), min(self.folds, len(context.dataset))
        if len(alphas) == 1:
            return 0, None, None
        folds = deal_folds(context.dataset, n_folds, context.seed)
        # Each subtree is tried at the geometric middle of the alphas for which it is the cheapest.
        middles = np.append(np.sqrt(alphas[:-1]) * np.sqrt(alphas[1:]), np.inf) * (1 + SAME_ALPHA)

        def try_fold(fold: int) -> tuple[Floats, float]:
            tree, inner = regrow(context, folds != fold, earlier)
            sample = Sample.of_training(context, folds == fold)
            ledger, _ = held_out_errors(tree, sample)
            gone_at = middles.searchsorted(self._prices(tree, inner)[1])
            return ledger.root - _still_there(ledger.savings, gone_at, len(alphas)), sample.weights.sum()

        errors, weights = map(np.array, zip(*context.map(try_fold, range(n_folds)), strict=True))
        costs = np.maximum(errors.sum(axis=0), 0) / weights.sum()
        unit = costs.max() or 1.0  # so that the squares of squared errors neither overflow nor vanish
        variances = np.average(((errors / weights[:, None] - costs) / unit) ** 2, axis=0, weights=weights)
        standard_errors = unit * np.sqrt(variances / (n_folds - 1))
        best = _last_within(costs, 0.0)
        return _last_within(costs, self.se * standard_errors[best]), costs, standard_errors


def _still_there(by_node: Floats, gone_at: np.ndarray, n_steps: int) -> Floats:
    """`[step]`: the total over the nodes that are pruned only at a later step."""
    return np.bincount(gone_at, by_node, n_steps + 1)[:0:-1].cumsum()[::-1]


def _last_within(costs: Floats, margin: float) -> int:
    return int(np.flatnonzero(costs <= costs.min() + margin + TIE_TOLERANCE * costs[-1])[-1])
