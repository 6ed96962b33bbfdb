"""Monotonic trees, absolute error and several targets against scikit-learn, on public data.

Both get one matrix of complete rows. Random weights, and a jitter on numeric targets, leave no ties between tests.
"""

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtcore
from tests.peers.quantities import FILES, read

pytestmark = pytest.mark.peer

LEAST = 30
TWO_CLASSES = ("diabetes", "ionosphere", "sonar", "credit-g", "heart-statlog", "spambase")


def encoded(reference, file):
    table, target = read(reference, file)
    frame = pd.DataFrame(table.to_dict()).dropna()
    y, random = frame.pop(target).to_numpy(), np.random.default_rng(0)
    if y.dtype.kind in "if":
        y = y + random.normal(0, y.std() / 1000, len(y))
    X = pd.get_dummies(frame, drop_first=True).to_numpy(np.float32)
    return X, y, 1 + random.integers(2**20, size=len(y)) / 2**20


def assert_agree(recipe, peer, X, y, weights):
    tree = recipe.replace(stopping=[*recipe.stopping, f"min_branch({LEAST})"], pruning=[]).fit(
        X, y, sample_weight=weights, weights_are="counts"
    )
    # Where two columns part a node's rows alike, scikit-learn takes one at random, and only one may be constrained.
    for seed in range(4):
        peer.set_params(min_weight_fraction_leaf=LEAST / weights.sum(), random_state=seed).fit(X, y, weights)
        if np.allclose(tree.predict(X), peer.predict(X)):
            break
    assert (
        len(set(zip(tree.apply(X), peer.apply(X), strict=True))) == tree.n_leaves == peer.get_n_leaves() > 3
    )
    answer = "predict" if recipe.is_regression else "predict_proba"
    np.testing.assert_allclose(getattr(tree, answer)(X), getattr(peer, answer)(X), rtol=1e-9, atol=1e-9)


def constraints(X, y):
    """Half the columns, each in the direction of its correlation."""
    ways = [int(np.sign(np.cov(x, y)[0, 1])) * (at % 2 == 0) for at, x in enumerate(X.T)]
    return f"monotonic({ {f'x{at}': way for at, way in enumerate(ways)} })", ways


@pytest.mark.parametrize("file", FILES)
def test_monotonic_numbers(reference, file):
    X, y, weights = encoded(reference, file)
    rule, ways = constraints(X, y)
    assert_agree(dtcore.CART_REGRESSION.add(rule), DecisionTreeRegressor(monotonic_cst=ways), X, y, weights)


@pytest.mark.parametrize("name", TWO_CLASSES)
def test_monotonic_classes(reference, name):
    [path] = (reference / "data/classification").glob(f"{name}.arff*")
    X, y, weights = encoded(reference, path)
    y = y == y[0]
    rule, ways = constraints(X, y)
    assert_agree(dtcore.CART.add(rule), DecisionTreeClassifier(monotonic_cst=ways), X, y, weights)


@pytest.mark.parametrize("file", FILES)
def test_absolute_error(reference, file):
    recipe = dtcore.CART_REGRESSION.replace(criterion="absolute_error", leaf="median")
    assert_agree(recipe, DecisionTreeRegressor(criterion="absolute_error"), *encoded(reference, file))


@pytest.mark.parametrize("criterion", ["squared_error", "absolute_error"])
@pytest.mark.parametrize("file", FILES)
def test_several_targets(reference, file, criterion):
    """The first column becomes a second target."""
    X, y, weights = encoded(reference, file)
    second = X[:, 0] + np.random.default_rng(1).normal(0, X[:, 0].std() / 1000, len(y))
    Y = np.column_stack([y / y.std(), second / second.std()])
    recipe = dtcore.CART_REGRESSION.replace(criterion=criterion)
    assert_agree(recipe, DecisionTreeRegressor(criterion=criterion), X[:, 1:], Y, weights)
