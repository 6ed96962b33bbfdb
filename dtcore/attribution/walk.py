"""A tree as a list of edges, each of which depends on one column."""

import functools

import numpy as np

from dtcore.arrays import Floats, Ints, Records, frozen
from dtcore.attribution.kernels import EDGE, Walk, list_depth_first
from dtcore.errors import DataError
from dtcore.export.wording import subject_text
from dtcore.kernels.records import LINEAR, NO_TERMS, NONE
from dtcore.tree import Tree
from dtcore.tree.slopes import Slopes
from dtcore.tree.structure import spans


def plan_walk(tree: Tree, n_outputs: int) -> tuple[Walk, Floats]:
    """The walk of a valid tree, and its first outputs when no column is present.

    Two kinds of edge join those between nodes, and a row takes neither unless the column is present. One ends
    the rows for which a test has no branch. The other passes on the amount of a linear leaf's term.
    """
    structure = tree.structure
    tests, is_leaf = structure.tests, structure.is_leaf
    _refuse_linear_tests(tree)
    stops = np.flatnonzero(~is_leaf & (tests["otherwise"] == NONE))
    ends = np.append(np.flatnonzero(is_leaf), stops)
    end_edges = np.append(np.flatnonzero(is_leaf), tree.n_nodes + np.arange(len(stops)))
    slopes = tree.slopes or Slopes(np.zeros(tree.n_nodes + 1, np.int64), NO_TERMS)
    n_terms = np.diff(slopes.first)[ends]
    terms = spans(slopes.first[ends], n_terms)

    parents = np.concatenate([structure.parents, stops, end_edges.repeat(n_terms)])
    n_tested = tree.n_nodes + len(stops)
    edges, values = np.zeros(len(parents), EDGE), np.zeros((len(parents), n_outputs))
    edges["branch"] = edges["term"] = edges["test"] = NONE
    _describe_branches(tree, edges[: tree.n_nodes])
    read = np.append(tests["column"][parents[1:n_tested]], slopes.terms["column"][terms])
    columns = np.flatnonzero(np.bincount(read))
    edges["slot"][1:], edges["term"][n_tested:] = columns.searchsorted(read), terms
    values[end_edges], values[n_tested:] = tree.values[ends, :n_outputs], 1.0

    order, reach, most_columns = _depth_first(edges, parents)
    points = _gauss_legendre(max((most_columns + 1) // 2, 1))  # exact up to the degree most_columns - 1
    walk = Walk(edges.take(order), values.take(order, 0), columns, slopes.terms, slopes.ranges, *points)
    return walk, reach @ values


def _refuse_linear_tests(tree: Tree) -> None:
    tests = tree.structure.tests
    for index in np.flatnonzero((tests["kind"] == LINEAR) & (tests["n_values"] > 1)).tolist():
        test = tree.node(index).test
        if test is not None and len({term.position for term in test.terms}) > 1:
            raise DataError(
                f"Node {index} has a linear test, on {subject_text(test, full=False)[:100]}. Exact contributions "
                "need tests of one column each. Fit without oblique, or use explain."
            )


def _describe_branches(tree: Tree, edges: Records) -> None:
    """Fill in the edge that leads to each node."""
    structure = tree.structure
    parents, shares = structure.parents[1:], structure.shares[1:]
    factors = np.ones(structure.counts.shape[1]) if tree.class_weights is None else tree.class_weights
    weights = structure.counts[1:] @ (factors / (factors.max() or 1.0))
    weights = np.where(_of_siblings(parents, weights) > 0, weights, 1.0)
    edges["absent"][1:] = absent = weights / _of_siblings(parents, weights)
    # A test that refuses missing values may lie off the row's own path, where it must still give an answer.
    edges["missing"][1:] = np.where(_of_siblings(parents, shares) > 0, shares, absent)
    edges["branch"][1:] = np.arange(1, tree.n_nodes) - structure.links["first_child"][parents]
    edges["test"] = np.where(structure.is_leaf, NONE, np.arange(tree.n_nodes))


def _of_siblings(parents: Ints, amounts: Floats) -> Floats:
    """For each child, the total of its parent's children."""
    return np.bincount(parents, amounts)[parents].astype(np.float64, copy=False)


def _depth_first(edges: Records, parents: Ints) -> tuple[Ints, Floats, int]:
    size = len(edges)
    first_child = np.append(0, np.bincount(parents[1:], minlength=size).cumsum())
    children = 1 + parents[1:].argsort(kind="stable")
    order, reach, scratch = np.empty(size, np.int64), np.empty(size), np.zeros((4, size), np.int64)
    return order, reach, list_depth_first(edges, first_child, children, scratch, order, reach)


@functools.cache
def _gauss_legendre(n_points: int) -> tuple[Floats, Floats]:
    """The points and their weights, for an integral from 0 to 1."""
    points, weights = np.polynomial.legendre.leggauss(n_points)
    return frozen((points + 1) / 2), frozen(weights / 2)
