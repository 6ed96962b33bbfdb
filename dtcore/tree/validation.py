"""What must hold of a tree before a kernel, which checks no bounds, may read it."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import attrs
import numpy as np

from dtcore.arrays import Bools, Ints, Records
from dtcore.data.table import Column
from dtcore.errors import DataError
from dtcore.kernels.records import (
    BRANCH,
    CATEGORIES,
    CODE,
    CUT,
    INTERVALS,
    KNOWN,
    LEAF,
    LINEAR,
    LINK,
    NONE,
    TERM,
    TEST,
)
from dtcore.tree.model import Model
from dtcore.tree.slopes import Slopes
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
    _require_array(structure.bounds, "bounds", np.float64, None)
    _require_array(structure.terms, "terms", TERM, None)
    _require_array(shares, "shares", np.float64, size)
    _require_array(structure.counts, "counts", np.float64, size, None)
    _require_array(structure.moments, "moments", np.float64, size, None)

    parents = attrs.evolve(structure).parents  # traced afresh, in case the links changed since
    has_no_test = (structure.is_leaf == (tests["kind"] == LEAF)) & (
        structure.is_leaf == (tests["column"] == NONE)
    )
    _require(has_no_test, "has a test without children, or the reverse")
    inner = np.flatnonzero(~structure.is_leaf)
    firsts, sizes = links["first_surrogate"][inner], links["n_surrogates"][inner]
    _require(_within(firsts, sizes, len(structure.surrogates)), "has surrogates that do not exist", inner)
    _check_tests(structure, columns, tests.take(inner), inner)
    if sizes.any():
        surrogates, owners = structure.surrogates.take(spans(firsts, sizes)), inner.repeat(sizes)
        is_plain = (surrogates["kind"] == CUT) | (surrogates["kind"] == CATEGORIES)
        _require(is_plain, "has a surrogate that is neither a cut nor a list of categories", owners)
        _check_tests(structure, columns, surrogates, owners)

    _require((shares[1:] >= 0) & (shares[1:] <= 1 + SUM_TOLERANCE), "has a share outside 0 to 1", parents[1:])
    totals = np.bincount(parents[1:], shares[1:], size)
    _require((totals == 0) | (abs(totals - 1) <= SUM_TOLERANCE), "has shares that sum to neither 0 nor 1")
    _require(
        (structure.counts >= 0) & (structure.counts <= MAX_COUNT), "has a count that is negative or too large"
    )
    _require(np.isfinite(structure.moments[:, ::2]), "has a mean that is not a finite number")
    _require(~np.isnan(structure.moments[:, 1::2]), "has a variance that is not a number")


def _check_tests(structure: Structure, columns: Sequence[Column], tests: Records, nodes: Ints) -> None:
    """Check tests, or surrogates, each of which belongs to its place in `nodes`."""
    positions, below, otherwise = tests["column"], tests["below"], tests["otherwise"]
    _require((positions >= 0) & (positions < len(columns)), "tests a column that does not exist", nodes)
    n_branches = structure.links["n_children"][nodes]
    for branches in (below, otherwise):
        _require((branches >= NONE) & (branches < n_branches), "names a branch that does not exist", nodes)
    kind = tests["kind"]
    _require((kind > LEAF) & (kind <= LINEAR), "has a test of no known kind", nodes)
    categorical = np.array([column.kind == "categorical" for column in columns], np.bool_)[positions]
    has_threshold = (kind == CUT) | (kind == LINEAR)
    suits = ((kind == KNOWN) | ((kind == CATEGORIES) == categorical)) & (has_threshold == (below != NONE))
    _require(suits, "has a test that does not suit its column's kind", nodes)
    _require(~(has_threshold & np.isnan(tests["threshold"])), "has a threshold that is not a number", nodes)
    for own, check in _CHECKS.items():
        if (is_own := kind == own).any():
            check(structure, columns, tests[is_own], nodes[is_own])


def _listed(tests: Records, array: Any, what: str, nodes: Ints) -> tuple[Any, Ints]:
    """What these tests list, end to end, and the node of each entry."""
    firsts, sizes = tests["first_value"], tests["n_values"]
    _require(
        (sizes > 0) & _within(firsts, sizes, len(array)), f"lists no {what}, or ones that do not exist", nodes
    )
    return array.take(spans(firsts, sizes), 0), nodes.repeat(sizes)


def _is_rising(values: Any, sizes: Ints) -> Bools:
    """[value]: it is the first of its list, or above the one before."""
    rising = np.append(True, values[1:] > values[:-1])
    rising[offsets(sizes)] = True
    return rising


def _check_categories(structure: Structure, columns: Sequence[Column], tests: Records, nodes: Ints) -> None:
    listed, owners = _listed(tests, structure.groups, "categories", nodes)
    codes, branches, sizes = listed[:, CODE], listed[:, BRANCH], tests["n_values"]
    n_categories = np.array([len(column.categories) for column in columns])[tests["column"]].repeat(sizes)
    _require((codes >= 0) & (codes < n_categories), "lists a category that does not exist", owners)
    _require(_is_rising(codes, sizes), "lists categories out of order, or twice", owners)
    n_branches = structure.links["n_children"][owners]
    _require((branches >= 0) & (branches < n_branches), "names a branch that does not exist", owners)


def _check_intervals(structure: Structure, columns: Sequence[Column], tests: Records, nodes: Ints) -> None:
    bounds, owners = _listed(tests, structure.bounds, "bounds", nodes)
    _require(_is_rising(bounds, tests["n_values"]) & ~np.isnan(bounds), "has bounds that do not rise", owners)
    _require(tests["otherwise"] == tests["n_values"], "lacks a branch for each interval", nodes)


def _check_known(structure: Structure, columns: Sequence[Column], tests: Records, nodes: Ints) -> None:
    links, fault = (
        structure.links[nodes],
        "tests for a value, but its branches are not known and then missing",
    )
    _require(
        (tests["otherwise"] == 0) & (links["n_children"] == 2) & (links["n_surrogates"] == 0), fault, nodes
    )
    shares = structure.shares[links["first_child"][:, None] + np.arange(2)]
    _require((shares == (0, 1)).all(axis=1), fault, nodes)


def _check_linear(structure: Structure, columns: Sequence[Column], tests: Records, nodes: Ints) -> None:
    terms, owners = _listed(tests, structure.terms, "terms", nodes)
    _check_terms(terms, columns, owners)
    is_numeric = np.array([column.kind == "numeric" for column in columns])[terms["column"]]
    _require(is_numeric & (terms["centre"] == 0), "has a term that is not a number times a weight", owners)
    first = terms["column"][offsets(tests["n_values"])]
    _require((first == tests["column"]) & (tests["otherwise"] != NONE), "has a malformed linear test", nodes)


def _check_terms(terms: Records, columns: Sequence[Column], owners: Ints) -> None:
    positions, categories = terms["column"], terms["category"]
    _require(
        (positions >= 0) & (positions < len(columns)), "has a term on a column that does not exist", owners
    )
    n_categories = np.array([len(column.categories) for column in columns], np.int64)[positions]
    is_numeric = np.array([column.kind == "numeric" for column in columns], np.bool_)[positions]
    suits = np.where(is_numeric, categories == NONE, (categories >= 0) & (categories < n_categories))
    _require(suits, "has a term that does not suit its column's kind", owners)
    _require(
        np.isfinite(terms["weight"]) & np.isfinite(terms["centre"]), "has a term that is not finite", owners
    )


_CHECKS = {
    CATEGORIES: _check_categories,
    INTERVALS: _check_intervals,
    KNOWN: _check_known,
    LINEAR: _check_linear,
}


def check_slopes(slopes: Slopes, size: int, columns: Sequence[Column]) -> None:
    _require_array(slopes.first, "linear leaves", np.int64, size + 1)
    _require_array(slopes.terms, "linear leaves' terms", TERM, None)
    sizes = np.diff(slopes.first)
    _require(_within(slopes.first[:-1], sizes, len(slopes.terms)), "has terms that do not exist")
    _require_array(slopes.ranges, "linear leaves' ranges", np.float64, len(slopes.terms), 2)
    used, owners = spans(slopes.first[:-1], sizes), np.arange(size).repeat(sizes)
    terms, (low, high) = slopes.terms.take(used), slopes.ranges.take(used, 0).T
    _check_terms(terms, columns, owners)
    holds_centre = (low <= terms["centre"]) & (terms["centre"] <= high)
    suits = holds_centre & ((terms["category"] == NONE) | (np.isinf(low) & np.isinf(high)))
    _require(suits, "has a term whose range lacks its centre, or limits a category", owners)


def check_model(model: Model) -> None:
    """Check that the outputs, class weights and costs fit the target."""
    n_classes, outputs = len(model.classes), model.outputs
    if not n_classes and model.target.kind != "numeric":
        raise DataError("The target has no classes.")
    if (n_classes and outputs) or len(set(outputs)) < len(outputs):
        raise DataError("The outputs do not fit the target, or repeat a name.")
    if not 0 < model.n_predicted <= (len(outputs) or 1):
        raise DataError("The number of predicted outputs does not fit the outputs.")
    if model.left_out and any(column.name in model.left_out for column in model.columns):
        raise DataError("A column is both used and left out.")
    if model.class_weights is not None:
        _require_array(model.class_weights, "class weights", np.float64, n_classes)
        if not (np.isfinite(model.class_weights) & (model.class_weights >= 0)).all():
            raise DataError("The tree's class weights are not all finite numbers of 0 or more.")
    if model.costs is not None:
        _require_array(model.costs, "costs", np.float64, n_classes, n_classes)
        if not (n_classes and np.isfinite(model.costs).all()):
            raise DataError("The tree's costs are not a finite number for each pair of classes.")


def check_tree(tree: "Tree") -> None:
    """Check the structure, and that what the nodes predict fits it and the target."""
    structure = tree.structure
    check_structure(structure, tree.columns)
    check_model(tree)
    size, classes = structure.n_nodes, tree.classes
    width, n_moments = len(tree.output_names), structure.moments.shape[1]
    _require_array(structure.counts, "counts", np.float64, size, len(classes) or None)
    if not structure.counts.shape[1] or n_moments % 2 or bool(n_moments) == bool(classes):
        raise DataError("The tree's counts or moments have the wrong type or shape.")
    if tree.slopes is not None:
        if classes or width > 1:
            raise DataError("Only a tree that predicts one number can have linear leaves.")
        check_slopes(tree.slopes, size, tree.columns)
    _require_array(tree.values, "values", np.float64, size, width)
    _require_array(tree.labels, "labels", np.int32 if tree.labels.dtype == np.int32 else np.int64, size)
    _require(np.isfinite(tree.values), "has a value that is not a finite number")
    _require((tree.labels >= 0) & (tree.labels < (len(classes) or 1)), "predicts a class that does not exist")
    if classes:
        _require((tree.values >= 0) & (tree.values <= 1 + SUM_TOLERANCE), "has a probability outside 0 to 1")
        _require(abs(tree.values.sum(axis=1) - 1) <= SUM_TOLERANCE, "has probabilities that do not sum to 1")
