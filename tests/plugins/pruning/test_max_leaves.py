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
    tree = base.replace(pruning=[f"max_leaves({n})"]).fit(X, target(y), sample_weight=weights)
    theirs = peer(max_leaf_nodes=n, random_state=0).fit(X, target(y), weights)
    assert tree.n_leaves == n == len(set(zip(tree.apply(X), theirs.apply(X), strict=True)))


@given(st.sampled_from(GROWERS), problems(), st.integers(1, 12))
def test_it_keeps_to_the_limit_and_no_other_test_would_fit(grower, problem, n):
    full, tree = fit(grower, problem), fit(grower.add(f"max_leaves({n})"), problem)
    assert tree.n_leaves <= n
    pairs = [(tree.root, full.root)]
    for kept, grown in pairs:
        if kept.is_leaf and not grown.is_leaf:
            assert tree.n_leaves + len(grown.children) - 1 > n
        pairs += zip(kept.children, grown.children, strict=False)
