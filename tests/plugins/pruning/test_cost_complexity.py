import pickle

import attrs
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtcore
from dtcore.data import deal_folds, prepare
from dtcore.tuning import Tuning
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import fit, problems
from tests.plugins.pruning.brute_force import GROWERS, cheapest, held_out_loss, n_subtrees


def noisy(n_rows=150, n_columns=3, seed=0):
    """Random weights leave no ties."""
    random = np.random.default_rng(seed)
    X = random.normal(size=(n_rows, n_columns)).astype(np.float32)
    return X, np.exp(X[:, 0] + random.normal(size=n_rows)), random.uniform(1, 2, n_rows)


def classes(y):
    return np.digitize(y, [0.6, 1.6])


@given(st.sampled_from(GROWERS), problems(sizes=(20, 40, 9)), st.sampled_from([0, 0.01, 0.025, 0.05, 0.2]))
def test_a_given_alpha_leaves_the_smallest_cheapest_subtree(grower, problem, alpha):
    full = fit(grower, problem)
    assume(n_subtrees(full.root) < 3000)
    expected = cheapest(full, lambda leaves: sum(leaf.errors / full.root.weight + alpha for leaf in leaves))
    tree = fit(grower.add(f"cost_complexity({alpha})"), problem)
    assert tree == expected
    path = tree.notes["pruning_path"]
    errors = sum(node.errors for node in tree.nodes() if node.is_leaf) / tree.root.weight
    assert (path.n_leaves[path.chosen], path.costs[path.chosen]) == (tree.n_leaves, pytest.approx(errors))


@pytest.mark.parametrize(
    ("criterion", "peer", "target", "unit"),
    [
        ("gini", DecisionTreeClassifier(), classes, 1),
        ("information_gain", DecisionTreeClassifier(criterion="entropy"), classes, 1),
        ("squared_error", DecisionTreeRegressor(), np.asarray, 1),
        ("poisson(zero_leaves=True)", DecisionTreeRegressor(criterion="poisson"), np.asarray, 2),
    ],
)
@pytest.mark.parametrize("seed", range(3))
def test_the_impurity_path_is_scikit_learns(criterion, peer, target, unit, seed):
    X, y, weights = noisy(seed=seed)
    base = dtcore.CART if target is classes else dtcore.CART_REGRESSION
    recipe = base.replace(criterion=criterion, pruning=["cost_complexity(0, 'impurity')"])
    path = recipe.fit(X, target(y), sample_weight=weights, weights_are="counts").notes["pruning_path"]
    theirs = peer.set_params(random_state=0).cost_complexity_pruning_path(X, target(y), weights)
    real = np.r_[0, np.flatnonzero(theirs.ccp_alphas > 1e-13)]  # it splits some pure nodes, through rounding
    np.testing.assert_allclose(path.alphas / unit, theirs.ccp_alphas[real], rtol=1e-6, atol=1e-13)
    np.testing.assert_allclose(path.costs / unit, theirs.impurities[real], rtol=1e-6, atol=1e-12)


def test_a_criterion_that_is_no_impurity_prunes_by_gini():
    X, y, _ = noisy()
    tree = dtcore.CART.replace(criterion="twoing", pruning=["cost_complexity(0.01, 'impurity')"]).fit(
        X, classes(y)
    )
    gini = sum(node.weight * (1 - (node.probabilities**2).sum()) for node in tree.nodes() if node.is_leaf)
    path = tree.notes["pruning_path"]
    assert path.costs[path.chosen] == pytest.approx(gini / len(y))


@pytest.mark.parametrize("earlier", [[], ["max_leaves(6)"]])
@pytest.mark.parametrize(("base", "target"), [(dtcore.CART, classes), (dtcore.CART_REGRESSION, np.asarray)])
def test_cross_validation_equals_refitting_each_fold_at_each_alpha(base, target, earlier):
    X, y, weights = noisy(60)
    y, task = target(y), "regression" if base.is_regression else "classification"
    tree = base.replace(pruning=[*earlier, "cost_complexity(folds=3)"]).fit(
        X, y, sample_weight=weights, weights_are="counts", seed=7
    )
    path, folds = (
        tree.notes["pruning_path"],
        deal_folds(prepare(X, y, task=task, sample_weight=weights, weights_are="counts"), 3, 7).of_row,
    )
    expected = []
    for alpha in [*np.sqrt(path.alphas[1:] * path.alphas[:-1]), 1e9]:
        recipe = base.replace(pruning=[*earlier, f"cost_complexity({alpha})"])
        losses = [
            held_out_loss(
                recipe.fit(X[~held], y[~held], sample_weight=weights[~held], weights_are="counts"),
                X[held],
                y[held],
                weights[held],
            )
            for held in folds == np.arange(3)[:, None]
        ]
        expected.append(sum(losses) / weights.sum())
    np.testing.assert_allclose(path.cv_costs, expected)
    assert path.chosen == np.flatnonzero(np.isclose(expected, min(expected)))[-1]
    refit = base.replace(pruning=[*earlier, f"cost_complexity({path.alpha})"])
    assert refit.fit(X, y, sample_weight=weights, weights_are="counts") == tree


@pytest.mark.compiled
def test_the_rule_of_one_standard_error_takes_the_smallest_tree_within_it():
    X, y, _ = noisy(800)
    least, lenient = (
        dtcore.CART_REGRESSION.replace(pruning=[f"cost_complexity(se={se})"])
        .fit(X, np.log(y))
        .notes["pruning_path"]
        for se in (0, 1)
    )
    bound = least.cv_costs[least.chosen] + least.cv_errors[least.chosen]
    assert least.chosen < lenient.chosen == np.flatnonzero(least.cv_costs <= bound)[-1]


@pytest.mark.parametrize(("factor", "offset"), [(1e-100, 0), (1e100, 0), (1, 2.0**30)])
@pytest.mark.parametrize("cost", ["errors", "impurity"])
def test_the_unit_and_origin_of_the_target_do_not_matter(factor, offset, cost):
    X, y, _ = noisy(30)
    y = np.round(np.log(y) * 64) / 64
    recipe = dtcore.CART_REGRESSION.replace(pruning=[f"cost_complexity(cost='{cost}', folds=30)"]).add(
        "max_depth(3)"
    )
    plain, moved = (recipe.fit(X, target).notes["pruning_path"] for target in (y, y * factor + offset))
    assert (plain.chosen, plain.n_leaves.tolist()) == (moved.chosen, moved.n_leaves.tolist())
    np.testing.assert_allclose(plain.cv_errors * factor**2, moved.cv_errors, rtol=1e-5)


def test_the_seed_deals_the_folds_and_threads_do_not():
    X, y, _ = noisy()
    first, again, other = (
        dtcore.CART.fit(X, classes(y), seed=s, n_jobs=n, tuning=Tuning(thread_cells=0))
        for s, n in [(1, 1), (1, 3), (2, 1)]
    )
    assert_same_tree(first, again)
    assert first.notes["pruning_path"].cv_costs.tolist() != other.notes["pruning_path"].cv_costs.tolist()


def test_the_path_prints_and_pickles():
    X, y, _ = noisy(400)
    path = pickle.loads(pickle.dumps(dtcore.CART_REGRESSION.fit(X, y))).notes["pruning_path"]
    lines = str(path).splitlines()
    assert lines[0].split() == ["alpha", "leaves", "cost", "cv", "cost", "cv", "error"]
    assert len(lines) < 45 < len(path)
    assert [line.split()[1] for line in lines if "chosen" in line] == [str(path.n_leaves[path.chosen])]
    assert "cv" not in str(attrs.evolve(path, cv_costs=None, cv_errors=None))
