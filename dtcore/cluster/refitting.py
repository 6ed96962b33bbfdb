"""`rows/refit.py` for spread rows: the same tests, with the counts and shares of other rows."""

import attrs
import numpy as np

from dtcore.builder.context import TreeContext
from dtcore.cluster.blocks import Blocks
from dtcore.cluster.recount import count
from dtcore.cluster.workers import Held
from dtcore.hooks.context import Context
from dtcore.hooks.traits import Trait
from dtcore.rows.refit import widened, with_shares_by
from dtcore.tree import Structure, Tree


def refit(context: TreeContext, structure: Structure, blocks: Blocks, setting: Held) -> Tree:
    proportional = context.recipe.has(Trait.PROPORTIONAL)
    # Where rows are shared out by weight, a test's shares depend on those above. So one level is done at a time.
    by_level = proportional and context.incomplete[structure.tests["column"][~structure.is_leaf]].any()

    def top(whole: Structure) -> Structure:
        return whole.compact(whole.depths > 0)[0] if by_level else whole

    known_in = int(structure.tests["column"][0]) if by_level else None
    while (counted := count(blocks, setting, top(structure), known_in)).strays.size:
        structure = widened(structure, counted.strays, own_leaves=context._gives_values_leaves)
    size, shares = len(counted.counts), structure.shares.copy()
    if proportional:
        shares[:size] = with_shares_by(top(structure), counted.counts.sum(axis=1)).shares
    structure = attrs.evolve(structure, shares=shares)
    summary = (count(blocks, setting, top(structure)) if by_level else counted).summary()
    counts, moments = context.steered(structure).copy(), structure.moments.copy()
    counts[:size], moments[:size] = summary.counts, summary.moments
    cut = np.zeros(structure.n_nodes, np.bool_)
    cut[structure.parents[np.flatnonzero(summary.weight[1:] <= 0) + 1]] = True
    tree = context.finish(
        attrs.evolve(structure, counts=counts, moments=moments).compact(cut)[0], steered=True, check=False
    )
    return context.map_subtrees(tree, _refit) if by_level else tree


def _refit(tree: Tree, context: Context) -> Tree:
    return context.refit(tree)
