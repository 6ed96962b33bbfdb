"""What a tree costs, as its root's cost less what each test saves. Class weights and costs count."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.plugin import TIE_TOLERANCE, Context, Floats, Ints, Structure, Tree, brief_kernel


class Ledger(NamedTuple):
    root: float
    """The cost of the root as a leaf."""
    savings: Floats
    """`[node]`: its cost as a leaf, less its cost with its children as leaves; 0 at a leaf."""


def over_children(structure: Structure, by_child: Floats) -> Floats:
    """`[node]`: the sum of its children's entries in `by_child`, which starts at node 1."""
    return np.bincount(structure.parents[1:], by_child, structure.n_nodes).astype(np.float64)


def reaching(structure: Structure, nodes: Ints, weights: Floats, slots: Any = 0, width: int = 1) -> Floats:
    """`[node, slot]`: the total of the weights that end at the node or beneath it."""
    places = nodes * width + slots
    totals = np.bincount(places, weights, structure.n_nodes * width).astype(np.float64).reshape(-1, width)
    _add_to_ancestors(structure.parents, totals)
    return totals


@brief_kernel
def _add_to_ancestors(parents: Ints, totals: Floats) -> None:
    for node in range(len(parents) - 1, 0, -1):
        for slot in range(totals.shape[1]):
            totals[parents[node], slot] += totals[node, slot]


def without_rounding(savings: Floats, scale: Floats) -> Floats:
    """A saving that is only rounding, against the `scale[node]` of its costs, becomes exactly 0."""
    return np.where(savings > TIE_TOLERANCE * scale, savings, 0.0)


def _losses(counts: Floats, costs: Floats | None) -> Floats:
    """`[node, answer]`: the steered weight that each answer gets wrong."""
    if costs is None or len(costs) == 1:
        return counts.sum(axis=1, keepdims=True) - counts  # type: ignore[no-any-return]
    # Steered counts already hold each class's mean cost. What remains is which wrong answer is dearer.
    regret = costs - costs.diagonal()[:, None]
    return counts @ (regret * (len(costs) - 1) / regret.sum(axis=1, keepdims=True))  # type: ignore[no-any-return]


def leaf_errors(tree: Tree, context: Context) -> Floats:
    """`[node]`: the training errors that its best class would make."""
    return _losses(context.steered(tree.structure), tree.costs).min(axis=1)  # type: ignore[no-any-return]


def spread(structure: Structure, weights: Floats, means: Floats, variances: Floats) -> Ledger:
    """Squared distances from `means[node, axis]`, in the form that subtracts no large sums."""
    gaps = means[1:] - means[structure.parents[1:]]
    savings = over_children(structure, weights[1:] * np.vecdot(gaps, gaps))
    return Ledger(float(weights[0] * variances[0]), without_rounding(savings, weights * variances))


def training_errors(tree: Tree, context: Context) -> Ledger:
    """The misclassified weight, or the squared error, of the rows that the tree has counted."""
    structure, weights = tree.structure, context.steered(tree.structure).sum(axis=1)
    if context.is_regression:
        return spread(structure, weights, structure.moments[:, :1], structure.moments[:, 1])
    errors = leaf_errors(tree, context)
    savings = np.where(structure.is_leaf, 0.0, errors - over_children(structure, errors[1:]))
    return Ledger(float(errors[0]), without_rounding(savings, weights))


class Sample(NamedTuple):
    """Rows to send down a tree."""

    cells: Floats
    y: NDArray[Any]
    weights: Floats
    """With class weights and costs."""

    @classmethod
    def of_training(cls, context: Context, rows: Any = slice(None)) -> "Sample":
        y = context.dataset.y[rows]
        weights = np.ones(len(y)) if context.row_weights is None else context.row_weights[rows]
        return cls(context.cells(rows), y, weights)

    @classmethod
    def of_validation(cls, context: Context) -> "Sample":
        assert context.validation is not None
        (cells, y), factors = context.validation, context.steering.factors
        return cls(cells, y, np.ones(len(y)) if factors is None else factors[y])

    def parts(self, tree: Tree) -> tuple[Ints, Ints, Floats]:
        """The row, the node where it ends and the weight of each part of each row."""
        rows, nodes, shares = tree.route(self.cells)
        return rows, nodes, shares * self.weights[rows]


def held_out_errors(tree: Tree, sample: Sample) -> tuple[Ledger, Floats]:
    """What the nodes' own predictions cost on other rows, and the `[node]` scale of the rounding in that.

    Each part of a shared row counts by itself. A test saves nothing on a row that it has no branch for.
    """
    structure, above = tree.structure, tree.structure.parents[1:]
    rows, nodes, weights = sample.parts(tree)
    if tree.is_regression:
        values, residuals = tree.values[:, 0] - tree.values[0, 0], sample.y[rows] - tree.values[0, 0]
        weight, total = (reaching(structure, nodes, terms)[1:, 0] for terms in (weights, weights * residuals))
        moves = values[1:] - values[above]
        saved = moves * (2 * (total - weight * values[1:]) + weight * moves)
        root, scale = float(weights @ residuals**2), over_children(structure, weight * moves**2)
    else:
        counts = reaching(structure, nodes, weights, sample.y[rows], len(tree.classes))
        losses, children = _losses(counts, tree.costs), np.arange(1, tree.n_nodes)
        saved = losses[children, tree.labels[above]] - losses[children, tree.labels[1:]]
        root, scale = float(losses[0, tree.labels[0]]), counts.sum(axis=1)
    return Ledger(root, over_children(structure, saved)), scale
