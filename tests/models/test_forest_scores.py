"""Scores out of bag, and permutation importance."""

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import permutation_importance
from sklearn.metrics import accuracy_score, r2_score

import dtcore
from dtcore import Forest
from dtcore.sklearn import ForestClassifier

RANDOM = np.random.default_rng(0)
X = RANDOM.random((400, 3))
Y = 2 * X[:, 0] + X[:, 1]
NOISE = RANDOM.integers(2, size=400)


def test_a_row_is_judged_by_the_trees_that_did_not_draw_it():
    """Each row has a class of its own, so a root's counts show its bag."""
    rows = X[:30]
    forest = Forest(None, 3, out_of_bag=True).fit(rows, pd.Categorical(range(30)))
    out = np.array([tree.root.counts for tree in forest.trees]) == 0
    answers = np.array([tree.predict_proba(rows) for tree in forest.trees]) * out[:, :, None]
    np.testing.assert_array_equal(forest.out_of_bag.n_trees, out.sum(axis=0))
    with np.errstate(invalid="ignore"):
        np.testing.assert_allclose(forest.out_of_bag.outputs, answers.sum(axis=0) / out.sum(axis=0)[:, None])
    assert forest.out_of_bag.score == 0


def test_the_score_is_weighted_and_its_rows_are_those_of_x():
    weights, y = RANDOM.random(400) * (np.arange(400) != 5), np.where(np.arange(400) == 2, np.nan, Y)
    judged = Forest(None, 40, out_of_bag=True).fit(X, y, sample_weight=weights).out_of_bag
    used = judged.n_trees > 0
    assert np.flatnonzero(~used).tolist() == [2, 5] and np.isnan(judged.outputs[~used]).all()
    assert judged.score == pytest.approx(r2_score(y[used], judged.outputs[used], sample_weight=weights[used]))


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
def test_each_of_several_targets_is_scored_on_the_rows_that_have_it(criterion):
    y = np.column_stack([Y, X[:, 2]])[:60]
    y[::4, 0] = np.nan
    judged = Forest(dtcore.component(criterion), 3, out_of_bag=True).fit(X[:60], y).out_of_bag
    known = (judged.n_trees > 0) & ~np.isnan(y.T)
    each = [r2_score(y[rows, at], judged.outputs[rows, at]) for at, rows in enumerate(known)]
    assert judged.score == pytest.approx(np.mean(each))


@pytest.mark.parametrize("settings", [{}, {"bootstrap": False, "sample_share": 0.5}])
def test_neither_a_copy_nor_a_group_leaks_into_the_score(settings):
    forest = Forest(None, 30, out_of_bag=True, **settings)
    copies, y = np.tile(X, (3, 1)), np.tile(NOISE, 3)
    visits = copies + RANDOM.normal(0, 1e-4, copies.shape)
    assert forest.fit(copies, y).out_of_bag.score < 0.6
    assert forest.fit(visits, y, groups=np.arange(1200) % 400).out_of_bag.score < 0.6
    assert forest.fit(visits, y).out_of_bag.score > 0.8


def test_permutation_importance_is_scikit_learn_s():
    y = Y > 1.5
    model = ForestClassifier(n_trees=20, out_of_bag="importances").fit(X[:200], y[:200])
    theirs = permutation_importance(model, X[200:], y[200:], n_repeats=20, random_state=0).importances_mean
    ours = model.forest_.permutation_importances(X[200:], y[200:], n_repeats=20)
    np.testing.assert_allclose(list(ours.values()), theirs, atol=0.025)
    np.testing.assert_allclose(list(model.forest_.out_of_bag.importances.values()), theirs, atol=0.1)
    own = model.forest_.permutation_importances(
        X[200:], None, n_repeats=20, score=lambda outputs: accuracy_score(y[200:], outputs[:, 1] > 0.5 + 1e-6)
    )
    assert own == pytest.approx(ours)


def test_permutation_importance_takes_columns_by_name_and_refuses_bad_input():
    table = pd.DataFrame(X, columns=list("abc")).assign(y=Y, w=np.arange(400) % 3)
    forest = Forest(None, 5).fit(table, "y", ignore="w")
    by_name = forest.permutation_importances(table, "y", sample_weight="w")
    assert by_name == forest.permutation_importances(table, table["y"], sample_weight=table["w"])
    assert by_name["a"] > by_name["b"] > by_name["c"]
    for y, options, cause in (
        (Y[:9], {}, "y has 9"),
        (Y, {"n_repeats": 0}, "n_repeats"),
        (Y * np.nan, {}, "No row"),
    ):
        with pytest.raises(dtcore.DataError, match=cause):
            forest.permutation_importances(table, y, **options)
