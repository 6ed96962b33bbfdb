"""Subtree raising at the nodes whose rows are spread over a cluster. The kernel does all that lies beneath them."""

import functools

import numpy as np

from dtcore.plugin import WEIGHT_TOLERANCE, Context, Floats, Tree
from dtcore_plugins.pruning.estimate import SLACK, estimate_each
from dtcore_plugins.pruning.raising import prune_with_raising


def prune_from_the_top(tree: Tree, context: Context, confidence: float, z: float) -> Tree:
    def estimates(of: Tree) -> Floats:
        errors = np.empty(of.n_nodes)
        estimate_each(context.steered(of.structure).copy(), confidence, z, errors)
        return errors

    if context.rows_at_hand:
        return prune_with_raising(tree, context, confidence, z)
    while tree.n_nodes > 1:
        tree = context.map_subtrees(tree, functools.partial(prune_from_the_top, confidence=confidence, z=z))
        errors, raised = estimates(tree), _raised(tree, context)
        as_it_is = errors[tree.structure.is_leaf].sum()
        if_raised = np.inf if raised is None else estimates(raised)[raised.structure.is_leaf].sum()
        if errors[0] < min(as_it_is, if_raised) + SLACK:
            return tree.cut([0])
        if raised is None or if_raised >= as_it_is + SLACK:
            break
        tree = raised
    return tree


def _raised(tree: Tree, context: Context) -> Tree | None:
    """The subtree of the root's largest child, with all the rows. None if it cannot take the root's place."""
    structure = tree.structure
    weights = context.steered(structure)[structure.depths == 1].sum(axis=1)
    largest = 1 + int(np.flatnonzero(weights > weights.max() - WEIGHT_TOLERANCE)[-1])
    if structure.is_leaf[largest] or context.restricted(structure)[0]:
        return None
    return context.refit(context.finish(structure.compact(root=largest)[0], check=False))
