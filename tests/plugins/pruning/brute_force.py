"""Every way to prune a small tree, and what each costs."""

import itertools

import numpy as np

import dtcore

GROWERS = [
    dtcore.C45.replace(pruning=[]),
    dtcore.ID3.replace(missing="own_branch"),
    dtcore.CART.replace(pruning=[]),
    dtcore.CART_REGRESSION.replace(pruning=[]),
    dtcore.CART_REGRESSION.replace(categorical_split="multiway", missing="fractional", pruning=[]),
]


def subtrees(node):
    """The leaves of each tree that pruning can leave beneath this node."""
    yield [node]
    if node.children:
        for parts in itertools.product(*(list(subtrees(child)) for child in node.children)):
            yield [leaf for part in parts for leaf in part]


def n_subtrees(node):
    return 1 + bool(node.children) * np.prod([float(n_subtrees(child)) for child in node.children])


def cheapest(tree, cost):
    """The smallest subtree of least `cost(subtree's leaves)`."""
    costed = [(cost(leaves), leaves) for leaves in subtrees(tree.root)]
    least = min(cost for cost, _ in costed)
    leaves = min((leaves for cost, leaves in costed if cost < least + 1e-9), key=len)
    return tree.cut([leaf.index for leaf in leaves])


def held_out_loss(tree, X, y, weights=None, costs=None):
    """Each part of a shared row is judged by the node where it ends."""
    total = 0.0
    for row, node, share in zip(*tree.route(tree.encode(X)), strict=True):
        if tree.is_regression:
            loss = (y[row] - tree.values[node, 0]) ** 2
        else:
            loss = y[row] != tree.labels[node] if costs is None else costs[y[row]][tree.labels[node]]
        total += share * loss * (1 if weights is None else weights[row])
    return total
