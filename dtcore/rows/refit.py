"""Keep a tree's tests, and divide other rows among its nodes as the builder would have."""

import attrs
import numpy as np

from dtcore.arrays import Bools, Floats, Ints
from dtcore.data import Sample
from dtcore.errors import DataError
from dtcore.index.columns import ColumnIndex
from dtcore.index.ranked import rank_tests
from dtcore.kernels.layouts import Division
from dtcore.kernels.records import KNOWN
from dtcore.rows.node_rows import NodeRows, summarise
from dtcore.rows.partition import Partition
from dtcore.rows.recount import FreshRecount
from dtcore.targets import Target
from dtcore.threads import ThreadPool
from dtcore.tree import Structure
from dtcore.tree.grafting import has_branch_per_value
from dtcore.tree.structure import spans
from dtcore.tuning import Tuning


def with_room_for(structure: Structure, target: Target, sample: Sample, *, own_leaves: bool) -> Structure:
    """The structure with a branch for every category that one of these rows brings to a test.

    With `own_leaves`, a new category gets a leaf where the others have one each. Otherwise it joins the heaviest
    branch.
    """
    while (strays := FreshRecount(structure, target, sample).strays).size:
        structure = widened(structure, strays, own_leaves=own_leaves)
    return structure


def widened(structure: Structure, strays: Ints, *, own_leaves: bool) -> Structure:
    """With a branch for each of `strays[(node, category), pair]`."""
    hosts, tests = strays[0], structure.tests.copy()
    gets_leaf = has_branch_per_value(structure)[hosts] & own_leaves
    by_weight = 1 + np.lexsort((-structure.counts[1:].sum(axis=1).round(6), structure.parents[1:]))
    first = structure.links["first_child"][hosts[~gets_leaf]]
    tests["otherwise"][hosts[~gets_leaf]] = by_weight[first - 1] - first
    hosts, codes = strays[:, gets_leaf]
    return attrs.evolve(structure, tests=tests).with_leaves(
        hosts, codes, structure.counts[hosts], np.zeros(len(hosts))
    )


def refit(
    structure: Structure,
    index: ColumnIndex,
    target: Target,
    sample: Sample,
    *,
    proportional: bool | Bools,
    keep_empty: bool = False,
) -> Structure:
    """The same tests with the counts and moments of these rows, and, if `proportional`, their shares.

    `proportional` may be a mask of nodes. Every row must have a branch at every test. A test with a branch that
    no row takes becomes a leaf, unless `keep_empty`. The moments of an empty node then mean nothing.
    """
    tests, surrogates = (
        rank_tests(records, structure.groups, structure.bounds, structure.terms, index)
        for records in (structure.tests, structure.surrogates)
    )
    counts, moments, shares = (
        np.zeros_like(structure.counts),
        structure.moments.copy(),
        structure.shares.copy(),
    )
    root, cut = summarise(target, [sample]), np.zeros(structure.n_nodes, np.bool_)
    counts[0], moments[0] = root.counts[0], root.moments[0]
    rows = NodeRows.at_roots(index, target, [sample], np.empty((0, 0), np.uint32))
    nodes: Ints = np.flatnonzero(~structure.is_leaf[:1])
    while len(nodes):
        own, links, every = tests.take(nodes), structure.links[nodes], np.arange(len(nodes))
        children, first = (
            spans(links["first_child"], links["n_children"]),
            np.append(0, links["n_children"].cumsum()),
        )
        known, _ = rows.tabulate(every, own, first, rows.tally(target.n_labels, None, None))
        if (is_free := np.broadcast_to(proportional, structure.n_nodes)[structure.parents[children]]).any():
            shares[children[is_free]] = _shares_by_weight(structure, children, known.sum(axis=1))[is_free]
        links["first_child"] = first[:-1]
        branches = rows.branches(
            every, own.routes(links)._replace(surrogates=surrogates.records), own.codes_of(index)
        )
        partition = Partition(
            rows, Division(every, links, shares[children], branches), first, known, target, moments[nodes]
        )
        if partition.stranded >= 0:
            raise DataError("Some rows have missing values, and the tree gives them no branch.")
        counts[children], moments[children] = partition.children.counts, partition.children.moments
        is_empty = partition.children.weight <= 0
        cut[structure.parents[children[is_empty]]] = not keep_empty
        going_on = np.flatnonzero(
            ~cut[structure.parents[children]] & ~structure.is_leaf[children] & ~is_empty
        )
        rows, nodes = (
            partition.gather(going_on, ThreadPool(1), Tuning(), is_last_use=False),
            children[going_on],
        )
    return attrs.evolve(structure, counts=counts, moments=moments, shares=shares).compact(cut)[0]


def with_shares_by(structure: Structure, weight: Floats) -> Structure:
    """The structure with shares in proportion to `weight[node]`."""
    shares = _shares_by_weight(structure, np.arange(1, structure.n_nodes), weight[1:])
    return attrs.evolve(structure, shares=np.append(1.0, shares))


def _shares_by_weight(structure: Structure, children: Ints, weight: Floats) -> Floats:
    """[child]: its part of its siblings' weight. Shares stay where there is none, or where a test is for gaps."""
    parents = structure.parents[children]
    total = np.bincount(parents, weight)[parents]
    is_free = (total > 0) & (structure.tests["kind"][parents] != KNOWN)
    return np.divide(weight, total, out=structure.shares[children], where=is_free)
