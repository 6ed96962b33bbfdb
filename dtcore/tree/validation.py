"""What must hold of a tree before a kernel, which checks no bounds, may read it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dtcore.arrays import Bools, Ints, Records
from dtcore.data.table import Column
from dtcore.errors import DataError
from dtcore.kernels.records import BRANCH, CODE, LINK, NONE, TEST
from dtcore.tree.structure import Structure, offsets, spans

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

SUM_TOLERANCE = 1e-4
"""How far shares or probabilities may sum from 1. C4.5 drops each share below 1e-6, and there may be many."""

MAX_COUNT = 1e300
"""Leaves room to add counts up without overflow."""


def _require(holds: Bools, fault: str, nodes: Ints | None = None) -> None:
    if not holds.all():
        at = int(np.argwhere(~holds)[0, 0])
        raise DataError(f"Node {at if nodes is None else nodes[at]} {fault}.")


def _require_array(array: Any, name: str, dtype: Any, *shape: int | None) -> None:
    if not (
        isinstance(array, np.ndarray)
        and array.dtype == dtype
        and array.ndim == len(shape)
        and all(wanted in (None, size) for wanted, size in zip(shape, array.shape, strict=True))
    ):
        raise DataError(f"The tree's {name} have the wrong type or shape.")


def _within(firsts: Ints, sizes: Ints, length: int) -> Bools:
    fits: Bools = (sizes == 0) | ((sizes > 0) & (firsts >= 0) & (firsts.astype(np.int64) + sizes <= length))
    return fits


def check_structure(structure: Structure, columns: Sequence[Column]) -> None:
    """Raise a DataError at the first fault."""
    tests, links, shares = structure.tests, structure.links, structure.shares
    _require_array(links, "links", LINK, None)
    size = len(links)
    _require_array(tests, "tests", TEST, size)
    _require_array(structure.surrogates, "surrogates", TEST, None)
    _require_array(structure.groups, "groups", np.int32, None, 2)
    _require_array(shares, "shares", np.float64, size)
    _require_array(structure.counts, "counts", np.float64, size, None)
    _require_array(structure.moments, "moments", np.float64, size, None)

    parents = attrs.evolve(structure).parents  # traced afresh, in case the links changed since
    _require(structure.is_leaf == (tests["column"] == NONE), "has a test without children, or the reverse")
    inner = np.flatnonzero(~structure.is_leaf)
    firsts, sizes = links["first_surrogate"][inner], links["n_surrogates"][inner]
    _require(_within(firsts, sizes, len(structure.surrogates)), "has surrogates that do not exist", inner)
    _check_tests(structure, columns, tests.take(inner), inner)
    if sizes.any():
        _check_tests(structure, columns, structure.surrogates.take(spans(firsts, sizes)), inner.repeat(sizes))

    _require((shares[1:] >= 0) & (shares[1:] <= 1 + SUM_TOLERANCE), "has a share outside 0 to 1", parents[1:])
    totals = np.bincount(parents[1:], shares[1:], size)
    _require((totals == 0) | (abs(totals - 1) <= SUM_TOLERANCE), "has shares that sum to neither 0 nor 1")
    _require(
        (structure.counts >= 0) & (structure.counts <= MAX_COUNT), "has a count that is negative or too large"
    )
    _require(np.isfinite(structure.moments[:, :1]), "has a mean that is not a finite number")
    _require(~np.isnan(structure.moments[:, 1:]), "has a variance that is not a number")


def _check_tests(structure: Structure, columns: Sequence[Column], tests: Records, nodes: Ints) -> None:
    """Check tests, or surrogates, each of which belongs to its place in `nodes`."""
    positions, below, otherwise = tests["column"], tests["below"], tests["otherwise"]
    _require((positions >= 0) & (positions < len(columns)), "tests a column that does not exist", nodes)
    n_branches = structure.links["n_children"][nodes]
    for branches in (below, otherwise):
        _require((branches >= NONE) & (branches < n_branches), "names a branch that does not exist", nodes)
    is_cut = below != NONE
    categorical = np.array([column.kind == "categorical" for column in columns], np.bool_)[positions]
    _require(is_cut != categorical, "has a test that does not suit its column's kind", nodes)
    _require(~(is_cut & np.isnan(tests["threshold"])), "has a threshold that is not a number", nodes)
    if is_cut.all():
        return

    firsts, sizes = tests["first_value"], np.where(is_cut, 0, tests["n_values"])
    exists = _within(firsts, sizes, len(structure.groups))
    _require(is_cut | ((sizes > 0) & exists), "lists no categories, or ones that do not exist", nodes)
    listed, owners = structure.groups.take(spans(firsts, sizes), 0), nodes.repeat(sizes)
    codes, branches = listed[:, CODE], listed[:, BRANCH]
    n_categories = np.array([len(column.categories) for column in columns])[positions].repeat(sizes)
    _require((codes >= 0) & (codes < n_categories), "lists a category that does not exist", owners)
    rising = np.diff(codes, prepend=NONE) > 0
    rising[offsets(sizes)[~is_cut]] = True
    _require(rising, "lists categories out of order, or twice", owners)
    _require(
        (branches >= 0) & (branches < n_branches.repeat(sizes)), "names a branch that does not exist", owners
    )


def check_tree(tree: "Tree") -> None:
    """Check the structure, and that what the nodes predict fits it and the target."""
    structure = tree.structure
    check_structure(structure, tree.columns)
    size, width = structure.n_nodes, 1 if tree.is_regression else len(tree.target.categories)
    _require_array(structure.counts, "counts", np.float64, size, width)
    _require_array(structure.moments, "moments", np.float64, size, 2 if tree.is_regression else 0)
    _require_array(tree.values, "values", np.float64, size, width)
    _require_array(tree.labels, "labels", np.int32 if tree.labels.dtype == np.int32 else np.int64, size)
    _require(np.isfinite(tree.values), "has a value that is not a finite number")
    _require((tree.labels >= 0) & (tree.labels < width), "predicts a class that does not exist")
    if not tree.is_regression:
        _require((tree.values >= 0) & (tree.values <= 1 + SUM_TOLERANCE), "has a probability outside 0 to 1")
        _require(abs(tree.values.sum(axis=1) - 1) <= SUM_TOLERANCE, "has probabilities that do not sum to 1")
    if tree.costs is not None:
        _require_array(tree.costs, "costs", np.float64, width, width)
        if not np.isfinite(tree.costs).all():
            raise DataError("The tree's costs are not all finite numbers.")
