"""Give some tests the counts and the leaves of the editor's rows."""

import attrs
import numpy as np

from dtcore.arrays import Bools
from dtcore.builder.context import TreeContext
from dtcore.rows.refit import refit, with_room_for, with_shares_by
from dtcore.tree import Structure, Tree


def shares_out(structure: Structure) -> Bools:
    """[node]: it shares a row without a value among several branches."""
    return np.bincount(structure.parents[1:], structure.shares[1:] > 0, structure.n_nodes) > 1


def recounted(structure: Structure, context: TreeContext, *, new_shares: bool = False) -> Structure:
    """With steered counts. A branch that no row takes stays, with a weight of 0.

    With `new_shares`, a node that shares out missing rows does so by these rows' weights.
    """
    target, sample = context.target, context._weighted
    structure = with_room_for(structure, target, sample, own_leaves=context._gives_values_leaves)
    proportional = shares_out(structure) & new_shares
    return refit(structure, context._index, target, sample, proportional=proportional, keep_empty=True)


def finished(structure: Structure, context: TreeContext, *, proportional: bool) -> Tree:
    """The tree of a recounted structure, as a fit would end it. An empty branch predicts as its parent does."""
    is_empty, source = structure.counts.sum(axis=1) == 0, np.arange(structure.n_nodes)
    while (lacks := is_empty[source]).any():
        source[lacks] = structure.parents[source[lacks]]
    filled = attrs.evolve(structure, counts=structure.counts[source], moments=structure.moments[source])
    tree, target = context.finish(filled, steered=True), context.target
    structure = attrs.evolve(tree.structure, counts=tree.structure.counts * ~is_empty[:, None])
    if proportional and target.costs is not None:  # as in a fit, costs must not stay in the shares
        counts = structure.counts if target.priors is None else structure.counts * target.priors
        is_shared = shares_out(structure)[structure.parents]
        shares = np.where(is_shared, with_shares_by(structure, counts.sum(axis=1)).shares, structure.shares)
        structure = attrs.evolve(structure, shares=shares)
    return attrs.evolve(tree, structure=structure)
