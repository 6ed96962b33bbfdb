import numpy as np
from scipy import stats

import dtcore

EXTRA = dtcore.CART.replace(numeric_split="random_cuts", categorical_split="random_subset", pruning=[])


def test_a_cut_is_even_over_the_node_s_range():
    table = {"x": [2.0, 2.1, 2.2, 10.0, None]}
    cuts = [EXTRA.fit(table, list("abcde"), seed=seed, max_depth=1).root.test.cut for seed in range(100)]
    assert stats.kstest(cuts, stats.uniform(2, 8).cdf).pvalue > 0.01


def test_any_two_values_can_be_parted():
    values = [-np.inf, -1e308, 0.0, 5e-324, 1.0, np.nextafter(1, 2), 1e308, np.inf]
    for kinds in ({}, {"categorical": ["x"]}, {"ordinal": {"x": values}}):
        tree = EXTRA.fit({"x": values}, list("abcdefgh"), **kinds)
        assert tree.predict({"x": values}).tolist() == list("abcdefgh")


def test_every_grouping_is_drawn():
    table, y = {"x": list("abcd")}, list("pqrs")
    trees = (EXTRA.fit(table, y, seed=seed, max_depth=1) for seed in range(60))
    assert len({tuple(tree.apply(table)) for tree in trees}) == 7
