import attrs
import numpy as np
import pytest

import dtcore
from dtcore.plugin import Component, hookimpl
from dtcore_plugins.pruning import tuned


def table(n_rows, is_regression=False):
    random = np.random.default_rng(1)
    X = random.random((n_rows, 4)).round(2)
    signal = np.sin(6 * X[:, 0]) + X[:, 1] + random.normal(0, 0.7, n_rows)
    return X, signal if is_regression else np.digitize(signal, [0, 1])


@attrs.frozen
class KeepsFolds(Component):
    @hookimpl
    def dtcore_grown(self, context):
        if not context.nested:
            context.notes["folds"] = context.folds(3)


def test_it_equals_refitting_each_fold_at_each_price_and_strength(monkeypatch):
    prices, strengths = np.array([0.5, 1, 2, 4, 8, 16, np.inf]), (0.5, 5.0, 50.0)
    monkeypatch.setattr(tuned, "PRICES", prices)
    monkeypatch.setattr(tuned, "STRENGTHS", strengths)
    X, y = table(150)
    base = dtcore.AUTO.add("max_depth(4)")
    notes = base.replace(pruning=["tuned(folds=3, thrift=0)"]).add(KeepsFolds()).fit(X, y).notes
    brier = np.zeros((3, 6))
    for place in np.ndindex(brier.shape):
        recipe = base.replace(leaf=f"smoothed({strengths[place[0]]})", pruning=[f"tuned({prices[place[1]]})"])
        for growing, held in notes["folds"]:
            tree = recipe.fit(X[growing.rows], y[growing.rows])
            brier[place] += ((tree.predict_proba(X[held.rows]) - np.eye(3)[y[held.rows]]) ** 2).sum()
    chosen = strengths.index(notes["tuning"].strength), prices.tolist().index(notes["tuning"].price)
    assert brier[chosen] == pytest.approx(brier.min())
    assert brier.max() > 1.05 * brier.min()


@pytest.mark.parametrize("base", [dtcore.AUTO, dtcore.AUTO_REGRESSION], ids=["classes", "numbers"])
def test_its_choice_gives_the_same_tree_without_folds(base):
    X, y = table(400, base.is_regression)
    tree = base.fit(X, y)
    price, strength, n_folds = tree.notes["tuning"]
    assert (n_folds, tree.n_leaves > 2) == (5, True)
    assert base.replace(pruning=[f"tuned({price})"], leaf=f"smoothed({strength})").fit(X, y) == tree


def test_any_recipe_can_use_it():
    X, y = table(400)
    tree = dtcore.C45.replace(pruning=["tuned"]).fit(X, y)
    counts = tree.structure.counts
    assert tree.notes["tuning"].strength is None
    assert tree.values == pytest.approx(counts / counts.sum(axis=1, keepdims=True))
    assert 1 < tree.n_leaves < dtcore.C45.fit(X, y).n_leaves


def test_more_thrift_gives_a_smaller_tree():
    X, y = table(1500, is_regression=True)
    recipes = [dtcore.AUTO_REGRESSION.replace(pruning=[f"tuned(thrift={thrift})"]) for thrift in (0, 0.2)]
    generous, thrifty = (recipe.fit(X, y).n_leaves for recipe in recipes)
    assert 1 < thrifty < generous


@pytest.mark.parametrize(("minority", "n_folds"), [(500, 5), (6000, 2), (20_000, 1)])
def test_a_large_table_needs_fewer_folds(minority, n_folds):
    rows = {"x": [0, 0, 1, 1]}
    counts = [30_000, minority // 5, 10_000, minority * 4 // 5]
    tree = dtcore.AUTO.fit(rows, [0, 1, 0, 1], sample_weight=counts, weights_are="counts")
    assert tree.notes["tuning"].n_folds == n_folds
