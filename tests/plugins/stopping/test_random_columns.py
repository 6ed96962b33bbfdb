import collections

import numpy as np
import pytest

import dtcore

PLAIN = dtcore.CART.replace(pruning=[], missing="most_common")
X = np.random.default_rng(0).random((200, 9))


def tried_at_each_node(recipe, table, y, seed=0):
    tried = []

    class Looking:
        @dtcore.hookimpl
        def dtcore_propose(self, rivals):
            tried.extend(rivals.tried)

    recipe.add(Looking()).fit(table, y, seed=seed)
    return np.array(tried)


@pytest.mark.parametrize(
    ("n", "expected"), [("'auto'", 3), ("'log2'", 3), (1, 1), (0.5, 4), (1.0, 9), (50, 9)]
)
def test_each_node_tries_that_many(n, expected):
    tried = tried_at_each_node(PLAIN.add(f"random_columns({n})"), X, X.sum(axis=1) > 4.5)
    assert set(tried.sum(axis=1)) == {expected}


def test_each_pair_of_columns_is_as_likely():
    y = np.arange(6000) % 2
    tried = tried_at_each_node(PLAIN.add("random_columns(2)"), np.random.default_rng(0).random((6000, 4)), y)
    counts = collections.Counter(map(tuple, tried))
    assert np.array(list(counts.values())) / len(tried) == pytest.approx([1 / 6] * 6, abs=0.03)


@pytest.mark.parametrize("missing", ["most_common", "best_branch"])
def test_a_column_that_offers_no_test_uses_up_no_draw(missing):
    ticks = np.where(X[:, 1] > 0.5, 1.0, np.nan)
    table = np.column_stack([X[:, 0], ticks, np.zeros((200, 8)), np.full(200, np.nan)])
    recipe, y = PLAIN.replace(missing=missing).add("random_columns(1)"), X[:, 2] > 0.5
    assert tried_at_each_node(recipe, table, y).any(axis=0).sum() == 1 + (missing == "best_branch")
    assert (recipe.fit(table, y).predict(table) == y).all()
