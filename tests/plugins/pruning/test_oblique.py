import sqlite3

import numpy as np
import pandas as pd
import pytest
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

import dtcore
from dtcore.tree import Linear
from dtcore.tuning import Tuning
from tests.engine.comparing import assert_same_tree

RANDOM = np.random.default_rng(0)
X = pd.DataFrame(RANDOM.normal(size=(600, 5)) * [1, 100, 0.01, 1, 1], columns=list("abcde"))
SUM = X["a"] + X["b"] / 50 - 100 * X["c"]
CLASSES, NUMBERS = SUM > 0.5, np.tanh(3 * SUM) + RANDOM.normal(size=600) / 10
MESSY = X.assign(kind=RANDOM.choice(list("pqr"), 600)).mask(RANDOM.random((600, 6)) < 0.03)
STUMP = dtcore.CART.replace(criterion="entropy", pruning=["oblique(folds=0)"], stopping=["max_depth(1)"])

RECIPES = {
    "id3": (dtcore.ID3, CLASSES),
    "c45": (dtcore.C45, CLASSES),
    "cart": (dtcore.CART, CLASSES),
    "chaid": (dtcore.CHAID, CLASSES),
    "ctree": (dtcore.CTREE, CLASSES),
    "three classes": (dtcore.CART, pd.qcut(SUM, 3, labels=False)),
    "cart_regression": (dtcore.CART_REGRESSION, NUMBERS),
    "ctree for numbers": (dtcore.CTREE, NUMBERS),
    "absolute_error": (dtcore.CART_REGRESSION.replace(criterion="absolute_error", leaf="median"), NUMBERS),
    "several targets": (dtcore.CART_REGRESSION, np.column_stack([NUMBERS, SUM.mask(X["e"] > 1)])),
    "auto": (dtcore.AUTO, CLASSES),
    "m5": (dtcore.M5, NUMBERS),
}


def weights_of(test):
    return {term.column.name: term.weight for term in test.terms}


def linear_tests(tree):
    return [node.test for node in tree.nodes() if isinstance(node.test, Linear)]


@pytest.mark.parametrize("name", RECIPES)
def test_any_recipe_finds_a_slant_among_gaps_and_categories(name):
    recipe, y = RECIPES[name]
    tree = recipe.add("oblique(folds=3)").fit(MESSY, y, sample_weight=1 + np.arange(600) % 2, max_depth=3)
    assert {"a", "b", "c"} <= weights_of(tree.root.test).keys()
    assert tree.notes["oblique"].kept


def test_the_weights_are_short_and_in_the_columns_own_units():
    x = pd.DataFrame(
        np.random.default_rng(1).integers(1, 30, (3000, 3)), columns=["adults", "children", "rooms"]
    )
    tree = STUMP.fit(x, 2 * x["adults"] + x["children"] > 45)
    assert str(tree.root.conditions[0]).startswith("adults + 0.5 * children <= 22.")
    assert tree.root.children[0].errors == tree.root.children[1].errors == 0


@pytest.mark.parametrize("n_classes", [2, 4])
def test_the_direction_is_fisher_s(n_classes):
    random = np.random.default_rng(2)
    y = random.integers(n_classes, size=20_000)
    x = (random.normal(size=(len(y), 4)) + np.outer(y, [1, -1, 0.5, 2])) @ (
        np.eye(4) + 0.3 * random.random((4, 4))
    )
    test, fisher = STUMP.fit(x, y).root.test, LinearDiscriminantAnalysis().fit(x, y).scalings_[:, 0]
    ours = [weights_of(test)[f"x{at}"] for at in range(4)]
    np.testing.assert_allclose(ours, fisher / fisher[test.position], atol=0.03)


@pytest.mark.parametrize("y", [CLASSES, NUMBERS], ids=["classes", "numbers"])
def test_the_threshold_is_the_best_for_the_sum(y):
    recipe = STUMP if y is CLASSES else STUMP.replace(criterion="squared_error", leaf="mean")
    y = y ^ (np.arange(600) % 9 == 0) if y is CLASSES else y
    tree = recipe.fit(X, y)
    sums = pd.DataFrame({"sum": sum(X[name] * weight for name, weight in weights_of(tree.root.test).items())})
    np.testing.assert_array_equal(tree.apply(X), recipe.fit(sums, y).apply(sums))


def test_terms_limits_the_columns_in_a_test():
    tree = dtcore.CART.add("oblique(terms=2, folds=0)").fit(X, CLASSES)
    assert {len(test.terms) for test in linear_tests(tree)} == {2}


def test_terms_that_earn_nothing_are_not_used():
    y = (X["a"] > 0) ^ (np.arange(600) % 10 == 0)
    assert not linear_tests(STUMP.fit(X, y))
    assert not linear_tests(STUMP.replace(pruning=["oblique(charge=1000)"]).fit(X, CLASSES))


def test_the_plain_tree_returns_where_it_predicts_better():
    x = np.random.default_rng(3).integers(3, size=(200, 4))
    y = (x[:, 0] > 0) & (x[:, 1] > 0) & (x[:, 2] > 0) | (x[:, 3] == 0)
    assert linear_tests(dtcore.CART.add("oblique(folds=0)").fit(x, y))
    tree, plain = dtcore.CART.add("oblique", "trace").fit(x, y), dtcore.CART.fit(x, y)
    assert (tree.notes["oblique"].kept, str(tree)) == (False, str(plain))
    assert str(tree.notes["pruning_path"]) == str(plain.notes["pruning_path"])
    assert "oblique" in tree.recipe["pruning"]
    assert "oblique" in str(tree.notes["trace"])


def test_columns_that_cannot_be_added_up_are_left_out():
    odd = X.assign(
        day=pd.Timestamp("2020-01-01") + pd.to_timedelta((SUM + X["d"]).round(), "D"),
        endless=(SUM + X["e"]).mask(X.index == 0, np.inf),
        huge=(SUM - X["e"]) * 1e300,
        constant=0.1,
        empty=np.nan,
    )
    assert weights_of(STUMP.fit(odd, CLASSES).root.test).keys() <= set(X)


@pytest.mark.parametrize("change", [lambda x: x * 1e30, lambda x: x * 1e-30, lambda x: x + 1e6, np.float32])
def test_units_change_nothing(change):
    x = X.to_numpy()
    np.testing.assert_array_equal(
        STUMP.fit(change(x), CLASSES).apply(change(x)), STUMP.fit(x, CLASSES).apply(x)
    )


def test_a_copy_of_a_column_gets_no_wild_weights():
    test = STUMP.fit(X.assign(copy=X["a"] + X["d"] * 1e-7), CLASSES).root.test
    assert max(abs(weight) * X.get(name, X["a"]).std() for name, weight in weights_of(test).items()) < 200


@pytest.mark.parametrize("name", ["three classes", "cart_regression"])
def test_order_batches_and_repeats_change_nothing(name):
    recipe, y = RECIPES[name]
    recipe, counts = recipe.replace(pruning=["oblique(folds=0)"]), 1 + np.arange(600) % 3
    tree, rows = recipe.fit(MESSY, y, sample_weight=counts), np.arange(600).repeat(counts)[::-1]
    tuning = Tuning(batch_bytes=0, thread_cells=0)
    assert len(linear_tests(tree)) > 3
    assert_same_tree(tree, recipe.fit(MESSY.iloc[rows], y.iloc[rows], tuning=tuning, n_jobs=2))


def test_it_obeys_the_other_rules():
    assert STUMP.fit(X, SUM > 4, min_leaf=100).structure.counts.sum(axis=1).min() >= 100
    tests = linear_tests(dtcore.CART.add("oblique(folds=0)", "monotonic({'d': 1})").fit(X, SUM + X["d"] > 0))
    assert all("d" not in weights_of(test) for test in tests)
    forest = dtcore.Forest(dtcore.CART.replace(pruning=["oblique"]).add("random_columns(2)"), n_trees=3).fit(
        X, CLASSES
    )
    assert {len(test.terms) for tree in forest.trees for test in linear_tests(tree)} == {2}


def test_the_tree_is_saved_explained_and_exported(tmp_path):
    tree = dtcore.CART.add("oblique(folds=0)").fit(MESSY, CLASSES.astype(str))
    tree.save(tmp_path / "tree.json")
    assert dtcore.load(tmp_path / "tree.json") == tree
    assert " * " in str(tree.explain(MESSY.dropna().iloc[:1]))
    with sqlite3.connect(":memory:") as database:
        MESSY.to_sql("t", database)
        assert [row[-1] for row in database.execute(tree.to_sql("t", "sqlite"))] == list(tree.predict(MESSY))
