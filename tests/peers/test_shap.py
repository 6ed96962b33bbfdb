"""Contributions against shap's TreeExplainer, and in shap's plots."""

import numpy as np
import pytest
from sklearn.datasets import load_diabetes, load_digits
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtcore
from tests.attribution.test_shapley import messy_table
from tests.benchmarks.attribution import for_shap
from tests.tree.by_hand import from_sklearn

pytestmark = pytest.mark.peer


@pytest.fixture
def shap():
    import matplotlib

    matplotlib.use("agg")
    import matplotlib.pyplot as plt
    import shap

    yield shap
    plt.close("all")


@pytest.mark.parametrize("depth", [1, 4, None])
@pytest.mark.parametrize(
    ("load", "learner"), [(load_digits, DecisionTreeClassifier), (load_diabetes, DecisionTreeRegressor)]
)
def test_values_equal_the_tree_explainers(shap, load, learner, depth):
    X, y = load(return_X_y=True)
    X, weights = X.astype(np.float32).astype(float), np.random.default_rng(0).uniform(0.5, 2, len(y))
    theirs = learner(max_depth=depth, random_state=0).fit(X, y, sample_weight=weights)
    wanted = shap.TreeExplainer(theirs)(X[:200])
    found = from_sklearn(theirs).contributions(X[:200]).to_shap()
    np.testing.assert_allclose(found.values, wanted.values, rtol=0, atol=1e-11, strict=True)
    np.testing.assert_allclose(found.base_values, wanted.base_values, strict=True)


def test_a_forests_values_equal_the_tree_explainers(shap):
    X, y = load_digits(return_X_y=True)
    forest = dtcore.Forest(n_trees=10).fit(X, y)
    wanted = shap.TreeExplainer(for_shap(forest)).shap_values(X[:100])
    np.testing.assert_allclose(forest.contributions(X[:100]).values, wanted, rtol=0, atol=1e-13, strict=True)


@pytest.mark.parametrize("is_regression", [False, True])
@pytest.mark.parametrize("plot", ["waterfall", "force", "bar", "beeswarm", "violin", "heatmap", "scatter"])
def test_each_plot_draws_text_and_missing_values(shap, plot, is_regression):
    import matplotlib.pyplot as plt

    X, score = messy_table()
    score += 2 * (X.colour == "r")
    if is_regression:
        explanation = dtcore.CART_REGRESSION.fit(X, score).contributions(X[:60]).to_shap()
    else:
        explanation = dtcore.C45.fit(X, np.where(score > 0, "yes", "no")).contributions(X[:60]).to_shap("yes")
    row = int(np.flatnonzero(X.colour == "r")[0])
    shown = {"waterfall": explanation[row], "force": explanation[row], "scatter": explanation[:, "colour"]}
    options = {"matplotlib": True, "contribution_threshold": 0} if plot == "force" else {}
    getattr(shap.plots, plot)(shown.get(plot, explanation), show=False, **options)
    texts = [text.get_text().strip() for text in plt.gcf().findobj(plt.Text)]
    assert {"waterfall": "r = colour", "force": "colour = r", "scatter": "r"}.get(plot, "colour") in texts


def test_a_class_is_picked_as_from_shaps_own_explanations(shap):
    X, score = messy_table()
    found = dtcore.C45.fit(X, np.where(score > 0, "yes", "no")).contributions(X[:9])
    for picked in (found.to_shap()[:, :, 1], found.to_shap()[:, :, "yes"]):
        np.testing.assert_array_equal(picked.values, found.to_shap("yes").values)
        np.testing.assert_array_equal(picked.base_values, found.to_shap("yes").base_values)
    shap.plots.waterfall(found.to_shap()[0, :, 1], show=False)
