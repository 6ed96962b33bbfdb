"""What a tree costs, as its root's cost less what each test saves. Class weights and costs count."""

from typing import NamedTuple

import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Context, Floats, Recount, Structure, Tree


class SubtreeCosts(NamedTuple):
    root: float
    """The cost of the root as a leaf."""
    savings: Floats
    """`[node]`: its cost as a leaf, less its cost with its children as leaves; 0 at a leaf."""
    rounding: Floats
    """`[node]`: a saving this small may be only rounding."""

    def without_rounding(self) -> "SubtreeCosts":
        return self._replace(savings=np.where(self.savings > self.rounding, self.savings, 0.0))


def over_children(structure: Structure, by_child: Floats) -> Floats:
    """`[node]`: the sum of its children's entries in `by_child`, which starts at node 1."""
    return np.bincount(structure.parents[1:], by_child, structure.n_nodes).astype(np.float64)


def losses(tree: Tree, values: Floats, rows: Recount) -> SubtreeCosts:
    """What `values[node, output]` cost on some rows, by the target's loss. Linear leaves go by their equations.

    Each part of a shared row counts by itself. A test saves nothing on a row that it has no branch for.
    """
    parents = tree.structure.parents
    if tree.slopes is None:
        own, as_parent = rows.target.loss(values, rows), rows.target.loss(values[parents], rows)
    else:
        own, as_parent = (
            rows.squared_errors(tree, np.arange(tree.n_nodes)),
            rows.squared_errors(tree, parents),
        )
    size = rows.weight if tree.classes else np.abs(own)
    return SubtreeCosts(
        float(own[0]), over_children(tree.structure, (as_parent - own)[1:]), TIE_TOLERANCE * size
    )


def training_losses(tree: Tree, context: Context) -> SubtreeCosts:
    """The least loss on the rows that the tree has counted: misclassified weight, or squared error."""
    rows = context.recount(tree)
    return losses(tree, context.target.estimate(rows), rows).without_rounding()
