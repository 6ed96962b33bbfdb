import attrs
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

import dtcore
from tests.engine.problems import fit, problems
from tests.plugins.pruning.brute_force import GROWERS
from tests.plugins.pruning.test_cost_complexity import classes, noisy


@pytest.mark.parametrize("n", [2, 7, 25])
@pytest.mark.parametrize(
    ("base", "peer", "target"),
    [(dtcore.CART, DecisionTreeClassifier, classes), (dtcore.CART_REGRESSION, DecisionTreeRegressor, np.log)],
)
def test_it_keeps_the_leaves_that_scikit_learn_grows_best_first(base, peer, target, n):
    X, y, weights = noisy(400)
    tree = base.replace(pruning=[f"max_leaves({n})"]).fit(
        X, target(y), sample_weight=weights, weights_are="counts"
    )
    theirs = peer(max_leaf_nodes=n, random_state=0).fit(X, target(y), weights)
    assert tree.n_leaves == n == len(set(zip(tree.apply(X), theirs.apply(X), strict=True)))


@given(st.sampled_from(GROWERS), problems(), st.integers(1, 12))
def test_it_keeps_to_the_limit_and_leaves_no_room_unused(grower, problem, n):
    two_way = grower.replace(categorical_split="subset", missing="most_common")
    assert fit(grower.add(f"max_leaves({n})"), problem).n_leaves <= n
    assert fit(two_way.add(f"max_leaves({n})"), problem).n_leaves == min(n, fit(two_way, problem).n_leaves)


def test_it_does_not_grow_the_whole_tree():
    X, y, _ = noisy(400)
    sizes = []

    @attrs.frozen
    class Counting:
        @dtcore.hookimpl
        def dtcore_columns(self, nodes):
            sizes.append(len(nodes))

    dtcore.CART_REGRESSION.replace(pruning=[]).add(Counting()).fit(X, y, max_leaves=6)
    assert sum(sizes) <= 9


@pytest.mark.parametrize("recipe", [dtcore.C45, dtcore.ID3], ids=["c45", "id3"])
def test_a_test_with_too_many_branches_is_grouped(recipe):
    month = np.arange(1200) % 12
    X = {"month": [f"m{one}" for one in month], "noise": np.random.default_rng(0).normal(size=1200)}
    tree = recipe.fit(X, month % 3, max_leaves=8)
    assert tree.n_leaves <= 8
    assert (tree.predict(X) == month % 3).all()
