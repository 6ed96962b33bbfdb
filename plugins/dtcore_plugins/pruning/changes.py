"""How much each test changes a tree's predictions, and what that saves on rows that the tree has not seen."""

import numpy as np

from dtcore.plugin import Floats, Ints, Numbers, Recount, Tree
from dtcore.plugin.compiled import kernel, x_log2_x
from dtcore_plugins.pruning.costs import losses, over_children

LABEL_NATS = 8.0
"""Where the classes are balanced, each error that a test saves counts as this many nats more."""


def balance_of(tree: Tree, rows: Recount) -> float:
    """1 if no class has over half of the rows, and near 0 if one has nearly all. It is 1 for other targets.

    Balanced classes are judged by their labels. If one class dominates, only the rates tell rows apart.
    """
    return min(2 * (1 - float(rows.counts[0].max() / rows.weight[0])), 1) ** 2 if tree.classes else 1.0


def changes(tree: Tree, values: Floats, rows: Recount) -> Floats:
    """`[node]`: the loss that its test would save on the training rows if its children's values were the truth.

    It is log loss for classes, and otherwise the target's own. A test that smoothing has flattened saves little.
    """
    structure = tree.structure
    if tree.classes:
        nats, labels = np.zeros(tree.n_nodes), values.argmax(axis=1)
        per_error = LABEL_NATS * balance_of(tree, rows)
        _divergences(structure.parents, np.array(rows.weight), np.array(values), labels, per_error, nats)
        return nats
    if type(rows.target).loss is not Numbers.loss:
        return np.maximum(losses(tree, values, rows).savings, 0)
    steps = values[1:] - values[structure.parents[1:]]
    return over_children(structure, rows.weight[1:] * np.vecdot(steps, steps))


def held_out_losses(tree: Tree, values: Floats, rows: Recount) -> tuple[float, Floats]:
    """The root's loss, and `[node]`: what its test saves. For classes it is the Brier score."""
    if not tree.classes:
        root, savings, _ = losses(tree, values, rows)
        return root - rows.target.wild_loss(rows), savings
    by_child, shares = np.zeros(tree.n_nodes), rows.target.estimate(rows)
    _brier_savings(tree.structure.parents, np.array(rows.weight), shares, np.array(values), by_child)
    root = rows.weight[0] * (1 - 2 * shares[0] @ values[0] + values[0] @ values[0])
    return float(root), over_children(tree.structure, by_child[1:])


@kernel
def _divergences(
    parents: Ints, weight: Floats, values: Floats, labels: Ints, per_error: float, nats: Floats
) -> None:
    for node in range(1, len(parents)):
        parent, bits = parents[node], 0.0
        for label in range(values.shape[1]):
            above = max(values[parent, label], 1e-300)
            bits += above * x_log2_x(values[node, label] / above)
        errors = values[node, labels[node]] - values[node, labels[parent]]
        nats[parent] += weight[node] * (max(bits, 0.0) * np.log(2.0) + per_error * errors)


@kernel
def _brier_savings(parents: Ints, weight: Floats, shares: Floats, values: Floats, savings: Floats) -> None:
    for node in range(1, len(parents)):
        for label in range(values.shape[1] if weight[node] else 0):
            own, above = values[node, label], values[parents[node], label]
            savings[node] += weight[node] * (above - own) * (above + own - 2 * shares[node, label])
