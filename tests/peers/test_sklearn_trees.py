"""Unpruned CART against scikit-learn. Random weights or targets leave no ties between partitions."""

import numpy as np
import pytest
from sklearn.datasets import make_classification, make_friedman1
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtcore

N_ROWS = 800


def assert_same_partition(recipe, peer, X, y, weights=None):
    X = X.astype(np.float32)  # as scikit-learn will see it
    ours = recipe.fit(X, y, sample_weight=weights, weights_are="counts")
    peer.fit(X, y, sample_weight=weights)
    pairs = set(zip(ours.apply(X), peer.apply(X), strict=True))
    assert len(pairs) == ours.n_leaves == peer.get_n_leaves() > 10
    if recipe.is_regression:
        assert ours.predict(X) == pytest.approx(peer.predict(X))
    else:
        assert ours.predict_proba(X) == pytest.approx(peer.predict_proba(X))


@pytest.mark.parametrize(("criterion", "theirs"), [("gini", "gini"), ("information_gain", "entropy")])
@pytest.mark.parametrize("n_classes", [2, 5])
@pytest.mark.parametrize("seed", range(3))
def test_classes(criterion, theirs, n_classes, seed):
    X, y = make_classification(N_ROWS, 8, n_informative=5, n_classes=n_classes, flip_y=0.2, random_state=seed)
    # With sums that round, scikit-learn takes some pure nodes for impure and splits them.
    weights = 1 + np.random.default_rng(seed).integers(2**20, size=N_ROWS) / 2**20
    # scikit-learn's least weight is a share of the whole.
    peer = DecisionTreeClassifier(
        criterion=theirs, min_weight_fraction_leaf=8 / weights.sum(), random_state=0
    )
    recipe = dtcore.CART.replace(criterion=criterion, stopping=["min_branch(8)"], pruning=[])
    assert_same_partition(recipe, peer, X, y, weights)


@pytest.mark.parametrize("least", [1, 5])
@pytest.mark.parametrize("seed", range(3))
def test_squared_error(least, seed):
    X, y = make_friedman1(N_ROWS, 6, noise=1, random_state=seed)
    recipe = dtcore.CART_REGRESSION.replace(stopping=[f"min_branch({least})"], pruning=[])
    assert_same_partition(recipe, DecisionTreeRegressor(min_samples_leaf=least, random_state=0), X, y)


@pytest.mark.parametrize("seed", range(3))
def test_poisson_with_many_zeros(seed):
    X, y = make_friedman1(N_ROWS, 6, random_state=seed)
    random = np.random.default_rng(seed)
    weights = random.uniform(1, 2, N_ROWS)
    rates = random.poisson(y / 15) / weights
    peer = DecisionTreeRegressor(
        criterion="poisson", min_weight_fraction_leaf=8 / weights.sum(), random_state=0
    )
    recipe = dtcore.CART_REGRESSION.replace(criterion="poisson", stopping=["min_branch(8)"], pruning=[])
    assert_same_partition(recipe, peer, X, rates, weights)
