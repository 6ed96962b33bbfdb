"""Contributions against the definition of the Shapley value."""

import itertools
import math
import warnings
from fractions import Fraction

import attrs
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given

import dtcore
from dtcore.attribution import shapley
from dtcore.data import Column
from dtcore.errors import DataError, UnseenValuesWarning
from dtcore.tree import LinearModel
from tests.tree.by_hand import NUMBER, build, curves, cut, every_test, fork, leaf, linear_leaves
from tests.tree.strategies import predictions, probe_rows, trees


def worth(node, cells, present):
    """[output]: the prediction from this node down, when only these columns are given."""
    tree, test = node.tree, node.test
    if test is not None:
        weights = np.array([child.counts for child in node.children])
        weights = (weights if tree.class_weights is None else weights * tree.class_weights).sum(axis=1)
        parts = weights / weights.sum()
        if test.position in present:
            decider, branch = node.decide_branch(cells)
            if decider is not None:
                parts = None if branch is None else np.arange(len(parts)) == branch
            elif node.missing != "refused":
                parts = [child.share for child in node.children]
        if parts is not None:
            pairs = zip(node.children, parts, strict=True)
            return sum(part * worth(child, cells, present) for child, part in pairs if part)
    if isinstance(node.leaf, LinearModel):
        given_only = np.where(np.isin(np.arange(len(cells)), list(present)), cells, np.nan)
        return np.array([node.leaf.at(given_only)])
    return tree.values[node.index, : len(tree.classes) or tree.n_predicted]


def by_enumeration(tree, cells):
    """[column, output], and the base."""
    n = len(cells)
    subsets = [frozenset(each) for size in range(n + 1) for each in itertools.combinations(range(n), size)]
    worths = {subset: worth(tree.root, cells, subset) for subset in subsets}
    values = [
        sum(
            (worths[s | {column}] - worths[s]) / (n * math.comb(n - 1, len(s)))
            for s in subsets
            if column not in s
        )
        for column in range(n)
    ]
    return np.array(values), worths[frozenset()], max(np.abs(each).max() for each in worths.values())


def assert_equals_enumeration(tree, rows):
    with warnings.catch_warnings(action="ignore", category=UnseenValuesWarning):
        found = tree.contributions(rows)
    cells = tree.encode(rows)
    for row, values, predicted in zip(cells, found.values, tree.predict_encoded(cells), strict=True):
        wanted, base, scale = by_enumeration(tree, row)
        close = {"rtol": 0, "atol": 1e-13 * max(scale, 1)}
        np.testing.assert_allclose(values, wanted, **close)
        np.testing.assert_allclose(found.base, base, **close)
        np.testing.assert_allclose(found.base + values.sum(axis=0), predicted[: len(base)], **close)


@given(trees())
def test_generated_trees_equal_the_enumeration_of_subsets(tree):
    assume(all(len(node.test.terms) < 2 for node in tree.nodes() if node.test))
    rows, cells = probe_rows(tree, 12)
    is_tame = ~(np.abs(cells) > 1e100).any(axis=1) | (tree.slopes is None)
    rows = [
        row
        for row, answer, tame in zip(rows, predictions(tree, rows), is_tame, strict=True)
        if tame and answer is not None
    ]
    assume(rows)
    assert_equals_enumeration(tree, rows)


def messy_table(n_rows=400):
    random = np.random.default_rng(0)
    X = pd.DataFrame(random.normal(size=(n_rows, 3)).round(1), columns=list("abc"))
    X["colour"], X["town"] = random.choice(list("rgb"), n_rows), random.choice(list("uvwxyz"), n_rows)
    score = X.a * X.b + X.c + (X.colour == "r") - X.town.isin(["u", "v"]) + random.normal(0, 0.3, n_rows)
    return X.mask(random.random(X.shape) < 0.15), score


@pytest.mark.parametrize("missing", ["fractional", "surrogate", "best_branch", "own_branch", "most_common"])
@pytest.mark.parametrize("split", ["multiway", "subset"])
def test_fitted_trees_equal_the_enumeration_of_subsets(missing, split):
    X, score = messy_table()
    recipe = dtcore.C45.replace(missing=missing, categorical_split=split, pruning=[])
    tree = recipe.fit(X, np.digitize(score, [-0.5, 1]), class_weight={0: 3}, max_depth=5)
    assert_equals_enumeration(tree, X[:4].assign(town=["new", "u", None, "z"]))


def test_a_term_is_held_to_its_range():
    tree = linear_leaves()
    terms = tree.slopes.terms[:, None]
    ranges = np.where(terms["category"] < 0, terms["centre"] + [-5, 5], [-np.inf, np.inf])
    limited = attrs.evolve(tree, slopes=attrs.evolve(tree.slopes, ranges=ranges))
    rows = [[10, 1000, "red"], [90, None, "blue"], [30, 5, None]]
    assert_equals_enumeration(limited, rows)
    assert not np.allclose(limited.contributions(rows).values, tree.contributions(rows).values)


def test_only_the_predicted_outputs_are_attributed():
    tree = curves(n_predicted=2)
    found = tree.contributions(probe_rows(tree, 3)[0])
    assert found.outputs == tree.outputs[:2] and found.values.shape == (3, len(tree.columns), 2)


def test_a_path_through_300_columns_loses_no_digits():
    """Only the deepest leaf has a value and each test halves the rows, so the columns share it equally."""
    n, node = 300, leaf(1.0, mean=1.0)
    for column in range(n):
        node = fork(cut(column, 0.0), leaf(*node.counts), node)
    tree = build(node, [Column(f"x{at}", "numeric") for at in range(n)], NUMBER)
    np.testing.assert_allclose(tree.contributions(np.ones((1, n))).values, 1 / n, rtol=1e-11)
    # One column now fails its test. Each other gains 1/2 times the integral of ((1 + t) / 2)^(n - 2) (1 - t) / 2.
    gain = float(2 * (Fraction(1, n - 1) - Fraction(1, n)) / 2)
    values = tree.contributions(np.append(-1.0, np.ones(n - 1))[None]).values.ravel()
    np.testing.assert_allclose(values[1:], gain, rtol=1e-10)
    assert abs(values.sum()) < 1e-14


def test_a_tree_of_2000_levels_on_few_columns():
    node = leaf(1, mean=1.0)
    for level in range(2000):
        node = fork(cut(level % 3, 2000.0 - level), leaf(1, mean=float(level % 2)), node)
    tree = build(node, [Column(name, "numeric") for name in "abc"], NUMBER)
    rows = np.random.default_rng(0).uniform(0, 2500, (50, 3))
    found = tree.contributions(rows)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), tree.predict_outputs(rows), atol=1e-12)


def test_blocks_and_threads_change_nothing(monkeypatch):
    X, score = messy_table(150)
    tree = dtcore.C45.fit(X, score > 0)
    wanted = tree.contributions(X, n_jobs=1).values
    monkeypatch.setattr(shapley, "STEPS_PER_TASK", 1)
    monkeypatch.setattr(shapley, "LANES", 21)
    np.testing.assert_allclose(tree.contributions(X, n_jobs=2).values, wanted, rtol=0, atol=1e-15)


def test_a_lone_leaf_and_no_rows():
    X, score = messy_table(20)
    found = dtcore.C45.fit(X, ["same"] * 20).contributions(X)
    assert found.base.tolist() == [1] and not found.values.any() and found.reasons() == [()] * 20
    found = dtcore.C45.fit(X, score > 0).contributions(X[:0])
    assert found.values.shape == (0, 5, 2) and found.reasons() == []


def test_a_linear_test_is_refused_by_name():
    with pytest.raises(DataError, match=r"Node 4 has a linear test, on 0.52 \* age.*without oblique"):
        every_test().contributions([30, 36, "red"])


def test_a_row_that_the_tree_refuses_is_refused():
    tree = build(fork(cut(0, 1.0), leaf(1, 0), leaf(0, 1), shares=[0, 0]), [Column("x", "numeric")])
    with pytest.raises(DataError, match=r"Row 1 .* refuses missing values"):
        tree.contributions([[0.0], [None]])


def test_a_column_of_only_new_values_is_warned_of():
    X, _ = messy_table()
    with pytest.warns(UnseenValuesWarning, match="town") as caught:
        dtcore.C45.fit(X[["town"]], X.town == "u").contributions(X.assign(town="U2"))
    assert caught[0].filename == __file__


def test_a_forest_equals_the_mean_of_its_trees_enumerations():
    X, score = messy_table()
    forest = dtcore.Forest(n_trees=3).fit(X, np.digitize(score, [-0.5, 1]), max_depth=5)
    found = forest.contributions(X)
    np.testing.assert_allclose(found.base + found.values.sum(axis=1), forest.predict_proba(X), atol=1e-14)
    for at, row in enumerate(forest.encode(X[:3])):
        wanted = np.mean([by_enumeration(tree, row)[0] for tree in forest.trees], axis=0)
        np.testing.assert_allclose(found.values[at], wanted, atol=1e-14)
        np.testing.assert_allclose(forest.contributions(X[at : at + 1]).values[0], wanted, atol=1e-14)
    with pytest.raises(DataError, match="not fitted"):
        dtcore.Forest().contributions(X)
