"""Count all the training rows into a tree that was grown on some of them."""

import attrs
import numpy as np

from dtcore.plugin import Context, Floats, Ints, Structure, Trait, Tree, has_branch_per_value, traits_of
from dtcore_plugins.pruning.ledger import Sample, reaching


def backfit(tree: Tree, context: Context) -> Tree:
    """The same tests and shares, with the counts and predictions of all the rows."""
    sample = Sample.of_training(context)
    rows, nodes, weights = sample.parts(tree)
    while (stranded := ~tree.structure.is_leaf[nodes]).any():
        hosts = nodes[stranded]
        codes = sample.cells[rows[stranded], tree.structure.tests["column"][hosts]].astype(np.int64)
        tree = context.finish(_with_room(tree.structure, hosts, codes, context))
        rows, nodes, weights = sample.parts(tree)
    structure = tree.structure
    counts = reaching(structure, nodes, weights, context.classes[rows], context.n_classes)
    if context.is_regression:
        structure = attrs.evolve(
            structure, moments=_moments(structure, nodes, weights, sample.y[rows], counts)
        )
    return context.finish(attrs.evolve(structure, counts=counts))


def _with_room(structure: Structure, hosts: Ints, codes: Ints, context: Context) -> Structure:
    """A new category gets its own leaf where the others have one, and otherwise joins the heaviest branch."""
    counts, tests = context.steered(structure), structure.tests.copy()
    own_leaf = has_branch_per_value(structure)[hosts]
    own_leaf &= Trait.MANY_BRANCHES in traits_of(context.recipe.categorical_split)
    by_weight = 1 + np.lexsort((-counts[1:].sum(axis=1).round(6), structure.parents[1:]))
    first = structure.links["first_child"][hosts[~own_leaf]]
    tests["otherwise"][hosts[~own_leaf]] = by_weight[first - 1] - first
    hosts, codes = np.divmod(np.unique(hosts[own_leaf] << 32 | codes[own_leaf]), 1 << 32)
    widened = attrs.evolve(structure, tests=tests, counts=counts)
    return widened.with_leaves(hosts, codes, counts[hosts], np.zeros(len(hosts)))


def _moments(structure: Structure, nodes: Ints, weights: Floats, y: Floats, counts: Floats) -> Floats:
    """Sums are taken about a nearby mean, so that a huge offset costs no precision."""
    old, weight, above = structure.moments[:, 0], counts[:, 0], structure.parents[1:]
    means = old[0] + reaching(structure, nodes, weights * (y - old[0]))[:, 0] / weight
    own = old + np.bincount(nodes, weights * (y - old[nodes]), structure.n_nodes) / weight
    means = np.where(structure.is_leaf, own, means)
    within = reaching(structure, nodes, weights * (y - means[nodes]) ** 2)
    between = reaching(structure, above, weight[1:] * (means[1:] - means[above]) ** 2)
    return np.hstack([means[:, None], (within + between) / counts])
