import numpy as np
import pytest
from sklearn.metrics import mean_poisson_deviance

import dtcore
from dtcore.testing import scores
from tests.plugins.by_definition import fall, mixed_table, shape, stump
from tests.plugins.criterion.test_classification import rows_of, tables

LEVELS = np.array([1, 2, 4, 7.5])
"""The targets that `scores` takes the classes for."""

UNPRUNED = dtcore.CART_REGRESSION.replace(pruning=[])


def fall_in_deviance(y, branch):
    means = np.bincount(branch, y)[branch] / np.bincount(branch)[branch]
    return mean_poisson_deviance(y, np.full(len(y), y.mean())) - mean_poisson_deviance(y, means)


@pytest.mark.parametrize("n_branches", [2, 5])
def test_scores_equal_their_definitions(n_branches):
    counts = np.concatenate([tables(n_branches), tables(n_branches)[:10] + 200])
    rows = [(LEVELS[level], branch) for level, branch in map(rows_of, counts)]
    variances = [fall("squared_error", *own) for own in rows]
    assert scores("squared_error", counts) == pytest.approx(variances, abs=1e-13)
    assert scores("poisson", counts) == pytest.approx([fall_in_deviance(*own) for own in rows], abs=1e-13)


@pytest.mark.parametrize("criterion", ["squared_error", "poisson(zero_leaves=True)"])
@pytest.mark.parametrize(("spread", "offset"), [(1, 0), (1e-5, 0), (1e-5, 1e9), (1e-100, 0), (1e100, 0)])
def test_a_step_is_found_however_small_or_far_away(criterion, spread, offset):
    y = np.array([0, 0, 1, 1]) * spread + offset
    tree = UNPRUNED.replace(criterion=criterion).fit([[1], [2], [3], [4]], y)
    assert (tree.n_leaves, tree.root.test.cut) == (2, 2.5)
    assert tree.predict([[1], [4]]).tolist() == [y[0], y[3]]


@pytest.mark.parametrize(("spread", "offset"), [(1e-30, 0), (1e30, 0), (1, 1e9), (2**-20, -(2**30))])
@pytest.mark.parametrize("missing", ["surrogate", "best_branch"])
def test_the_whole_tree_ignores_the_targets_unit_and_origin(spread, offset, missing):
    X, y = mixed_table(0, n_classes=0)
    recipe = UNPRUNED.replace(missing=missing)
    assert shape(recipe.fit(X, y * spread + offset)) == shape(recipe.fit(X, y))


def test_far_from_zero_poisson_becomes_squared_error():
    random = np.random.default_rng(0)
    X, y = random.normal(size=(200, 3)), random.normal(size=200) + 1e12
    recipe = UNPRUNED.add("min_branch(5)")
    assert shape(recipe.replace(criterion="poisson").fit(X, y)) == shape(recipe.fit(X, y))


def test_poisson_predicts_no_zero_unless_allowed():
    X, y = mixed_table(1, n_classes=0)
    y = y * (y > 2) / 3
    assert UNPRUNED.replace(criterion="poisson").fit(X, y).predict(X).min() > 0
    assert UNPRUNED.replace(criterion="poisson(zero_leaves=True)").fit(X, y).predict(X).min() == 0


@pytest.mark.parametrize("criterion", ["poisson", "poisson(zero_leaves=True)"])
def test_poisson_passes_over_a_column_that_is_known_only_where_the_target_is_zero(criterion):
    X = [[1, 0], [2, 0], [3, 0], [None, 0], [None, 1], [None, 1], [None, 1]]
    assert stump(criterion).fit(X, [0, 0, 0, 0.1, 0.7, 0.7, 0.7]).root.test.position == 1


def test_poisson_refuses_a_negative_target():
    with pytest.raises(dtcore.DataError, match="negative value -2"):
        stump("poisson").fit([[0], [1]], [3.0, -2.0])
