"""A model with v parameters that was fitted to a weight of n is expected to make, on fresh rows:

absolute error on its own rows * (n + charge * v) / (n - v)
"""

import attrs
import numpy as np

from dtcore.plugin import (
    WEIGHT_TOLERANCE,
    Bools,
    Component,
    Context,
    Floats,
    Numbers,
    RecipeError,
    Tree,
    hookimpl,
    number,
)
from dtcore.plugin.compiled import Records, kernel
from dtcore_plugins.leaf.linear import Linear
from dtcore_plugins.leaf.median import absolute_errors

ROUNDING = 1e-9
"""An error of this part of a node's standard deviation is as good as none."""


@attrs.frozen
class Compensated(Component):
    """M5's pruning, by training errors that are raised for the parameters behind them (Quinlan 1992).

    A subtree's parameters are its tests and its leaves' terms. A higher `charge` prunes more.
    """

    traits = ("regression",)

    charge: float = number(2, least=0, most=1e6)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        if not isinstance(context.target, Numbers):
            raise RecipeError(
                "compensated prunes for numeric targets, and this recipe has a target of its own."
            )

    @hookimpl
    def dtcore_prune(self, tree: Tree, context: Context) -> Tree:
        rows, leaf, structure = context.recount(tree), context.recipe.leaf, tree.structure
        if isinstance(leaf, Linear):
            errors, sizes = leaf.unsmoothed(structure, rows, context)
        else:
            errors, sizes = (
                absolute_errors(context.target.estimate(rows), rows),
                np.ones(tree.n_nodes, np.int64),
            )
        slack, cut = (
            ROUNDING * np.sqrt(rows.variances.sum(axis=1)) * rows.weight,
            np.zeros(tree.n_nodes, np.bool_),
        )
        # Which of two groups a category joins is a choice too, though a coarser one than a slope.
        of_test = np.maximum(structure.tests["n_values"] / 2, structure.links["n_children"] - 1)
        _walk(
            structure.links,
            rows.weight.copy(),
            errors,
            sizes.astype(float),
            of_test,
            float(self.charge),
            slack,
            cut,
        )
        return tree.cut(cut)


@kernel
def _walk(
    links: Records,
    weight: Floats,
    errors: Floats,
    sizes: Floats,
    of_test: Floats,
    charge: float,
    slack: Floats,
    cut: Bools,
) -> None:
    """From the leaves up. `errors` and `sizes` become those of each node's pruned subtree."""
    for node in range(len(links) - 1, -1, -1):
        first, n, error, size = links[node]["first_child"], weight[node], 0.0, of_test[node]
        for child in range(first, first + links[node]["n_children"]):
            error, size = error + errors[child], size + sizes[child]
        cut[node] = not links[node]["n_children"] or n <= size + WEIGHT_TOLERANCE
        if not cut[node]:
            as_leaf = errors[node] * (n + charge * sizes[node]) / (n - sizes[node])
            cut[node] = as_leaf <= error * (n + charge * size) / (n - size) + slack[node]
        if not cut[node]:
            errors[node], sizes[node] = error, size
