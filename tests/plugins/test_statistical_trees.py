"""CHAID and CTREE against their definitions, and in company with the rest of dtcore."""

import itertools
import math
import sqlite3

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from scipy import stats

import dtcore
from dtcore.sklearn import TreeClassifier, TreeRegressor
from dtcore.testing import check_recipe
from dtcore.tree import Intervals, Known
from dtcore_plugins.criterion.kass import log_groupings
from tests.engine import laws
from tests.engine.problems import problems
from tests.naive.statistical import log_p_of_groups, log_p_of_independence, merged
from tests.peers.divisions import at_root

BOTH = pytest.mark.parametrize("recipe", [dtcore.CHAID, dtcore.CTREE], ids=lambda recipe: recipe.name)
TARGETS = pytest.mark.parametrize("is_numeric", [False, True], ids=["classes", "numbers"])
FREE = dtcore.CHAID.replace(criterion="kass(level=1)", stopping=[])


def table(seed, is_numeric, n_rows=300, missing=0.0):
    random = np.random.default_rng(seed)
    codes, number = random.integers(6, size=(2, n_rows)), random.normal(size=n_rows)
    y = random.normal(size=6)[codes].sum(axis=0) / 2 + number / 2 + random.normal(size=n_rows)
    columns = {
        "kind": pd.Categorical(codes[0]),
        "level": pd.Categorical(codes[1], ordered=True),
        "number": number,
    }
    X = pd.DataFrame(columns).mask(random.random((n_rows, 3)) < missing)
    return X, pd.Series(y if is_numeric else pd.qcut(y, 3, labels=list("abc")).as_unordered())


def root_score(recipe, X, y):
    found = []

    class Looking:
        @dtcore.hookimpl
        def dtcore_accept(self, splits):
            found.append(splits.score[0])

    recipe.add(Looking()).fit(X, y, max_depth=1)
    return found[0]


def groupings(values):
    if not values:
        yield []
        return
    for rest in groupings(values[1:]):
        yield [values[:1], *rest]
        yield from ([*rest[:at], values[:1] + own, *rest[at + 1 :]] for at, own in enumerate(rest))


@pytest.mark.parametrize(("is_ordered", "floats"), [(False, False), (True, False), (True, True)])
def test_bonferroni_s_multiplier_counts_the_groupings(is_ordered, floats):
    def is_stretch(group):
        return all(high == low + 1 for low, high in itertools.pairwise(v for v in group if v >= floats))

    sizes = [len(one) for one in groupings(list(range(7))) if not is_ordered or all(map(is_stretch, one))]
    counted = [math.exp(log_groupings(7, size, is_ordered, floats)) for size in range(1, 8)]
    np.testing.assert_allclose(counted, np.bincount(sizes)[1:])


def test_the_multiplier_of_thousands_of_categories_does_not_overflow():
    assert log_groupings(5000, 3, False, False) == pytest.approx(5000 * math.log(3) - math.log(6))


@TARGETS
@pytest.mark.parametrize("missing", [0, 0.15])
@pytest.mark.parametrize("column", ["kind", "level"])
@pytest.mark.parametrize("seed", range(3))
def test_merging_and_its_p_value_follow_the_definition(seed, column, missing, is_numeric):
    X, y = table(seed, is_numeric, missing=missing)
    X, codes = X[[column]], X[column].cat.codes.to_numpy()
    ours = at_root(FREE, X, y, np.arange(len(y)))
    branch = sum(at * np.isin(codes, group) for at, group in enumerate(merged(X[column], y)))
    assert ours.parts_alike(ours._replace(branch=branch), codes >= 0)
    multiplier = log_groupings(len(set(codes)), len(set(ours.branch)), column == "level", missing > 0)
    assert root_score(FREE, X, y) * -math.log(10) == pytest.approx(
        log_p_of_groups(ours.branch, y) + multiplier
    )


@pytest.mark.parametrize("n_rows", [5, 40, 20_000])
@pytest.mark.parametrize("effect", [0, 0.1, 0.3])
def test_the_f_test_equals_scipy_s(n_rows, effect):
    branch = np.arange(n_rows) % 4
    y = pd.Series(1e6 + effect * (branch == 1) + np.random.default_rng(0).normal(size=n_rows))
    recipe = FREE.replace(categorical_split="multiway")
    score = root_score(recipe, {"x": pd.Categorical(branch)}, y)
    assert score * -math.log(10) == pytest.approx(log_p_of_groups(branch, y - 1e6), 1e-7)


def test_one_cut_pays_for_the_others():
    x = np.arange(40) // 4
    y, recipe = pd.Series(pd.Categorical(x > 3)), FREE.replace(numeric_split="threshold")
    assert 10 ** -root_score(recipe, {"x": x}, y) == pytest.approx(9 * stats.chi2.sf(40, 1))


@BOTH
@TARGETS
def test_p_values_below_the_smallest_double_still_differ(recipe, is_numeric):
    random = np.random.default_rng(0)
    y = random.random(20_000) < 0.5
    X = {name: y ^ (random.random(len(y)) < noise) for name, noise in [("fair", 0.11), ("good", 0.1)]}
    assert recipe.fit(X, y + 0.5 if is_numeric else y).root.test.column.name == "good"


@BOTH
@TARGETS
def test_noise_is_seldom_split(recipe, is_numeric):
    n_split = 0
    for seed in range(60):
        X, y = table(seed, is_numeric)[0], table(seed + 100, is_numeric)[1]
        n_split += recipe.fit(X, y, max_depth=1).n_nodes > 1
    assert n_split <= (
        12 if recipe is dtcore.CHAID else 7
    )  # CHAID allows for the groupings, but not the columns


def test_an_effect_that_rises_and_falls_gets_intervals():
    x = np.arange(1000) / 100
    tree = dtcore.CHAID.fit({"x": x}, (x >= 3) & (x < 7))
    assert isinstance(tree.root.test, Intervals)
    assert (tree.root.test.thresholds, tree.n_leaves) == ((2.995, 6.995), 3)


@pytest.mark.parametrize("values", [[1, 2, 3], ["a", "b", "c"]])
@pytest.mark.parametrize(("targets", "n_branches"), [("xyzy", 3), ("xyzw", 4), ("xxxw", 2)])
def test_missing_rows_join_their_like_or_stay_apart(values, targets, n_branches):
    X, y = {"v": [*values, None] * 20}, list(targets) * 20
    tree = dtcore.CHAID.fit(X, y)
    assert (tree.depth, tree.n_leaves, tree.predict(X).tolist()) == (1, n_branches, y)
    assert isinstance(tree.root.test, Known) == (n_branches == 2)


@pytest.mark.parametrize("class_weight", [None, {"a": 9, "b": 1, "c": 0.3}])
def test_light_groups_are_merged_and_not_refused(class_weight):
    X, y = table(0, False, 2000, missing=0.02)
    for name in X:
        tree = dtcore.CHAID.fit(X[[name]], y, min_leaf=450, class_weight=class_weight)
        assert tree.n_leaves > 1
        assert tree.structure.counts.sum(axis=1).min() >= 450


def test_a_budget_of_leaves_merges_further():
    X, y = table(0, True, 3000, missing=0.1)
    assert len(dtcore.CHAID.fit(X, y).root.children) > 3
    assert dtcore.CHAID.fit(X, y, max_leaves=3).n_leaves == 3


@TARGETS
def test_hundreds_of_categories_are_pooled_by_their_targets(is_numeric):
    codes = np.arange(600).repeat(10)
    y = codes % 3 + 0.5 * is_numeric
    tree = dtcore.CHAID.fit({"x": pd.Categorical(codes)}, y)
    assert (tree.depth, tree.n_leaves) == (1, 3)
    np.testing.assert_allclose(tree.predict({"x": codes}), y)


@TARGETS
@pytest.mark.parametrize("missing", [0, 0.2])
@pytest.mark.parametrize("column", ["kind", "level", "number"])
def test_a_node_is_split_just_when_its_p_value_reaches_the_level(column, missing, is_numeric):
    X, y = table(1, is_numeric, 100, missing)
    X = pd.DataFrame({"x": X[column], "copy": X[column], "constant": 1})
    p = -math.expm1(2 * math.log1p(-math.exp(log_p_of_independence(X["x"], y))))
    for factor, n_leaves in [(1 + 1e-6, 2), (1 - 1e-6, 1)]:
        recipe = dtcore.CTREE.replace(stopping=[f"independence({p * factor})"])
        assert recipe.fit(X, y, max_depth=1).n_leaves == n_leaves


def test_many_values_give_a_column_no_advantage():
    random, wins = np.random.default_rng(0), 0
    recipe = dtcore.CART.replace(pruning=[], stopping=["independence(level=1)"])
    for _ in range(100):
        X = {"few": random.integers(2, size=100), "many": pd.Categorical(random.integers(10, size=100))}
        wins += recipe.fit(X, random.integers(2, size=100), max_depth=1).root.test.position
    assert 35 <= wins <= 65


@BOTH
@pytest.mark.parametrize("change", [lambda x: x * 1e300, lambda x: x * 1e-300, lambda x: x + 1e9])
def test_a_column_s_units_change_nothing(recipe, change):
    X, y = table(0, True)
    changed = X.assign(number=change(X["number"]))
    np.testing.assert_array_equal(recipe.fit(changed, y).apply(changed), recipe.fit(X, y).apply(X))


@BOTH
@pytest.mark.parametrize("values", [(-np.inf, np.inf), (1.0, np.inf)])
def test_infinities_are_values(recipe, values):
    assert recipe.fit({"x": values * 20}, ["a", "b"] * 20).n_leaves == 2


@BOTH
def test_the_target_decides_the_task_unless_something_else_does(recipe):
    X, y = table(0, True)
    stars = y.round().clip(-2, 2)
    assert recipe.task is None
    assert [recipe.fit(X, own).is_regression for own in (y, stars, stars.astype(str))] == [True, False, False]
    assert recipe.fit(X, stars, task="regression") == TreeRegressor(recipe).fit(X, stars).tree_
    assert recipe.replace(leaf="mean").fit(X, stars).is_regression
    assert not TreeClassifier(recipe).fit(X, stars).tree_.is_regression
    assert dtcore.compare([recipe], (X, y), folds=2, n_jobs=1).metrics == ("rmse",)
    assert np.isfinite(
        dtcore.compare([recipe, "c45"], (X, stars), folds=2, n_jobs=1).values["accuracy"]
    ).all()


@pytest.mark.parametrize(
    ("recipe", "options", "message"),
    [
        (dtcore.CHAID.replace(criterion="twoing"), {}, "only tests with two branches"),
        (
            dtcore.CTREE.replace(leaf="mean", pruning=["collapse"]),
            {},
            "mean is for regression, but collapse is for",
        ),
        (dtcore.C45, {"task": "regression"}, "is for classification"),
    ],
)
def test_a_mix_with_no_meaning_is_refused(recipe, options, message):
    with pytest.raises(dtcore.RecipeError, match=message):
        recipe.fit(*table(0, False), **options)


@pytest.mark.parametrize("slots", [{"categorical_split": "merge"}, {"stopping": ["independence"]}])
def test_several_targets_are_refused(slots):
    with pytest.raises(dtcore.DataError, match="classes or one number"):
        dtcore.CART_REGRESSION.replace(**slots).fit(np.eye(4), np.eye(4))


@BOTH
@TARGETS
def test_the_tree_is_saved_and_exported_whole(recipe, is_numeric, tmp_path):
    X, y = table(0, is_numeric, 1000, missing=0.1)
    tree = recipe.fit(X, y)
    tree.save(tmp_path / "tree.json")
    assert str(dtcore.load(tmp_path / "tree.json")) == str(tree)
    with sqlite3.connect(":memory:") as database:
        X.astype(float).to_sql("t", database)
        answers = [row[-1] for row in database.execute(tree.to_sql("t", "sqlite"))]
    assert answers == (pytest.approx if is_numeric else list)(tree.predict(X))


EAGER = {
    "chaid": dtcore.CHAID.replace(
        criterion="kass(level=1)",
        numeric_split="intervals(4, 0.5)",
        categorical_split="merge(0.5)",
        missing="floating(0.5)",
        stopping=[],
    ),
    "ctree": dtcore.CTREE.replace(stopping=["independence(0.9)"]),
}
"""Versions that grow on the small tables of the laws."""


@pytest.mark.compiled
@pytest.mark.parametrize("leaf", ["frequency", "mean"])
@pytest.mark.parametrize("name", EAGER)
def test_the_kit_s_laws_hold_for_both_tasks(name, leaf):
    check_recipe(EAGER[name].replace(leaf=leaf), max_examples=15)


@pytest.mark.compiled
@pytest.mark.parametrize("leaf", ["frequency", "mean"])
@pytest.mark.parametrize("name", EAGER)
@settings(max_examples=settings().max_examples // 4)
@given(problems(sizes=(90, 40)))
def test_batches_and_threads_change_nothing(name, leaf, problem):
    random = np.random.default_rng(len(problem.rows))
    laws.batches_and_threads_change_nothing(EAGER[name].replace(leaf=leaf), problem, random)
