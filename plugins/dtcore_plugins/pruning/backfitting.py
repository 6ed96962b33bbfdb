"""Count all the training rows into a tree that was grown on some of them."""

import attrs
import numpy as np

from dtcore.plugin import (
    Bools,
    Context,
    Floats,
    Ints,
    Records,
    Structure,
    Trait,
    Tree,
    has_branch_per_value,
    kernel,
    traits_of,
)
from dtcore_plugins.pruning.ledger import Sample, over_children, reaching


def backfit(tree: Tree, context: Context) -> Tree:
    """The same tests, with the counts and predictions of all the rows, and any proportional shares."""
    sample = Sample.of_training(context)
    proportional = context.recipe.has(Trait.PROPORTIONAL) and not len(tree.structure.surrogates)
    rows, nodes, weights = sample.parts(tree)
    while (stranded := ~tree.structure.is_leaf[nodes]).any():
        hosts = nodes[stranded]
        codes = sample.cells[rows[stranded], tree.structure.tests["column"][hosts]].astype(np.int64)
        structure = _with_room(tree.structure, hosts, codes, context)
        tree = context.finish(_with_shares_by_weight(structure) if proportional else structure)
        rows, nodes, weights = sample.parts(tree)
    structure = tree.structure
    if proportional:
        structure = attrs.evolve(structure, shares=_shared_anew(structure, sample, rows, nodes, weights))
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


def _with_shares_by_weight(structure: Structure) -> Structure:
    """Shares that are all above 0, so that a row without a value has a part in every branch."""
    weight = structure.counts[1:].sum(axis=1)
    shares = weight / over_children(structure, weight)[structure.parents[1:]]
    return attrs.evolve(structure, shares=np.append(1.0, shares))


def _shared_anew(structure: Structure, sample: Sample, rows: Ints, nodes: Ints, weights: Floats) -> Floats:
    """`[node]`: the shares that these parts of rows call for. Their `weights` are changed to match."""
    sizes = reaching(structure, nodes, np.ones(len(nodes)))[:, 0].astype(np.int64)
    starts, shares = np.zeros_like(sizes), structure.shares.copy()
    _lay_out(structure.links, sizes, starts)
    order = starts[nodes].argsort(kind="stable")
    in_order, lacks = weights[order], np.ascontiguousarray(np.isnan(sample.cells).T)
    _reshare(structure.tests, structure.links, starts, sizes, rows[order], lacks, in_order, shares)
    weights[order] = in_order
    return shares


@kernel
def _lay_out(links: Records, sizes: Ints, starts: Ints) -> None:
    """Where each node's parts start, when those of every subtree lie side by side."""
    for node in range(len(links)):
        first = links[node]["first_child"]
        for child in range(first, first + links[node]["n_children"]):
            starts[child] = starts[node] if child == first else starts[child - 1] + sizes[child - 1]


@kernel
def _reshare(
    tests: Records,
    links: Records,
    starts: Ints,
    sizes: Ints,
    rows: Ints,
    lacks: Bools,
    weights: Floats,
    shares: Floats,
) -> None:
    """From the root down. Whatever the shares beneath a node, a row's parts there sum to its weight there."""
    for node in range(len(links)):
        first, lacking, known = links[node]["first_child"], lacks[tests[node]["column"]], 0.0
        for at in range(starts[node], starts[node] + sizes[node] * (links[node]["n_children"] > 0)):
            known += 0.0 if lacking[rows[at]] else weights[at]
        for child in range(first, first + links[node]["n_children"]):
            own = 0.0
            for at in range(starts[child], starts[child] + sizes[child]):
                own += 0.0 if lacking[rows[at]] else weights[at]
            for at in range(starts[child], starts[child] + sizes[child]):
                weights[at] *= own / known / shares[child] if lacking[rows[at]] else 1.0
            shares[child] = own / known


def _moments(structure: Structure, nodes: Ints, weights: Floats, y: Floats, counts: Floats) -> Floats:
    """Sums are taken about a nearby mean, so that a huge offset costs no precision."""
    old, weight, above = structure.moments[:, 0], counts[:, 0], structure.parents[1:]
    means = old[0] + reaching(structure, nodes, weights * (y - old[0]))[:, 0] / weight
    own = old + np.bincount(nodes, weights * (y - old[nodes]), structure.n_nodes) / weight
    means = np.where(structure.is_leaf, own, means)
    within = reaching(structure, nodes, weights * (y - means[nodes]) ** 2)
    between = reaching(structure, above, weight[1:] * (means[1:] - means[above]) ** 2)
    return np.hstack([means[:, None], (within + between) / counts])
