import numpy as np
import pytest

import dtcore

STUMP = {"x": [0] * 2 + [1] * 8}


def smoothed(base, strength):
    return base.replace(pruning=[], leaf=f"smoothed({strength})")


def test_a_stump_is_ridge_regression_on_its_test():
    ridge = pytest.importorskip("sklearn.linear_model").Ridge
    x, y = np.array(STUMP["x"])[:, None], np.arange(10.0) ** 2
    tree = smoothed(dtcore.CART_REGRESSION, 3).fit(STUMP, y)
    evidence = 10 * np.corrcoef(x[:, 0], y)[0, 1] ** 2 / 2
    assert tree.predict(STUMP) == pytest.approx(ridge(alpha=3 / (1 + evidence / 50)).fit(x, y).predict(x))


def test_probabilities_by_hand():
    y, counts = ["a", "b", "a", "b"], [3, 1, 1, 5]
    tree = smoothed(dtcore.CART, 2).fit({"x": [0, 0, 1, 1]}, y, sample_weight=counts)
    information = 4 * 6 / 10 * (1 + np.dot(counts, np.log(np.divide(counts, [1.6, 2.4, 2.4, 3.6]))) / 50)
    steps = (np.array([3 / 4, 1 / 6]) - 0.4) * information / (information + 2)
    assert tree.predict_proba({"x": [0, 1]})[:, 0] == pytest.approx(4.25 / 10.5 + steps)


def test_the_mean_is_kept_and_no_number_leaves_the_targets_range():
    random = np.random.default_rng(0)
    X, y = random.random((300, 3)), random.random(300)
    assert smoothed(dtcore.CART_REGRESSION, 20).fit(X, y).predict(X).mean() == pytest.approx(y.mean())
    spend = np.where(X[:, 0] > 0.9, 100.0, 0.0) * (X[:, 1] > 0.5)
    assert smoothed(dtcore.CART_REGRESSION, 5).fit(X, spend).predict(X).min() >= 0


def test_class_weights_count_and_costs_do_not():
    recipe, y = smoothed(dtcore.CART, 0).add("max_depth(0)"), ["a"] * 200 + ["b"] * 800
    X = {"x": np.arange(1000)}
    assert recipe.fit(X, y, class_weight="balanced").values[0] == pytest.approx([0.5, 0.5], abs=1e-3)
    assert recipe.fit(X, y, costs={"a": 9}).values[0] == pytest.approx([0.2, 0.8], abs=1e-3)
