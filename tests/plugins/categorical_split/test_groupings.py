import tracemalloc

import numpy as np
import pytest

import dtcore
from dtcore.plugin import hookimpl
from tests.plugins.by_definition import categories, fall, one_column, stump

CASES = [("gini", 2), ("information_gain", 2), ("squared_error", 0), ("gini", 4), ("information_gain", 3)]


def subsets(codes):
    """For every way to put the values in two groups: which rows are in the second."""
    present = np.unique(codes[codes == codes])
    masks = range(1, 2 ** (len(present) - 1))
    return [np.isin(codes, present[mask >> np.arange(len(present)) & 1 == 1]) for mask in masks]


def achieved(recipe, codes, y):
    X = categories(codes)
    tree = recipe.fit(X, y)
    return fall(str(recipe.criterion), y, tree.apply(X)) if tree.n_leaves == 2 else None


def best_of(criterion, y, sides, least=1):
    allowed = [side for side in sides if least <= side.sum() <= len(y) - least]
    return pytest.approx(max(fall(criterion, y, side) for side in allowed)) if allowed else None


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
@pytest.mark.parametrize("least", [1, 22, 28])
def test_subset_finds_the_best_allowed_groups(criterion, n_classes, least):
    for seed in range(15):
        codes, y = one_column(seed, 3 + seed % 5, n_classes)
        assert achieved(stump(criterion, least), codes, y) == best_of(criterion, y, subsets(codes), least)


@pytest.mark.parametrize(("criterion", "n_classes"), CASES[:3])
def test_ordering_alone_is_exact(criterion, n_classes):
    recipe = stump(criterion, categorical_split="subset(exhaustive=2)")
    for seed in range(10):
        codes, y = one_column(seed, 8, n_classes)
        assert achieved(recipe, codes, y) == best_of(criterion, y, subsets(codes))


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
def test_subset_stays_exact_where_missing_rows_may_join_either_group(criterion, n_classes):
    for seed in range(25):
        codes, y = one_column(seed, 5, n_classes, missing=0.4)
        sides = [side | np.isnan(codes) & joins for side in subsets(codes) for joins in (False, True)]
        sides.append(np.isnan(codes))
        assert achieved(stump(criterion, missing="best_branch"), codes, y) == best_of(criterion, y, sides)


@pytest.mark.compiled
@pytest.mark.parametrize("criterion", ["gini", "information_gain"])
@pytest.mark.parametrize("n_classes", [3, 8])
def test_the_heuristic_comes_close(criterion, n_classes):
    quick, full = stump(criterion), stump(criterion, categorical_split="subset(exhaustive=13)")
    problems = [one_column(seed, 13, n_classes, 500) for seed in range(20)]
    ratios = np.array([achieved(quick, *problem) / achieved(full, *problem) for problem in problems])
    assert ratios.max() <= 1 + 1e-12 and ratios.mean() > 0.97


def test_a_heavy_value_in_the_middle_of_the_order_does_not_prevent_a_test():
    """No cut of the order leaves 20 rows on each side."""
    codes = np.append(np.arange(24), np.full(24, 24.0))
    tree = stump(least=20).fit(categories(codes), np.arange(48) % 2)
    assert sorted(child.weight for child in tree.root.children) == [20, 28]


class Even:
    """Allows only tests whose branches are equally heavy."""

    @hookimpl
    def dtcore_allow(self, candidates):
        weights = candidates.counts.sum(axis=2)
        return weights[:, 0] == weights[:, 1]


def test_subset_filters_by_any_rule_before_it_ranks():
    for seed in range(15):
        codes, y = one_column(seed, 7, 2, 20)
        assert achieved(stump().add(Even()), codes, y) == best_of("gini", y, subsets(codes), least=10)


def test_values_with_equal_means_are_grouped_alike_in_any_row_order():
    codes, y = np.arange(14.0).repeat(4), np.tile([0.1, 0.2, 0.7, 1 / 3], 14)
    orders = [np.random.default_rng(seed).permutation(len(y)) for seed in range(12)]
    trees = [stump("squared_error", 12).fit(categories(codes[order]), y[order]) for order in orders]
    assert {tree.root.test.groups for tree in trees} == {((0, 1, 2), tuple(range(3, 14)))}


@pytest.mark.parametrize(("criterion", "n_classes"), CASES)
@pytest.mark.parametrize("least", [1, 15])
def test_one_vs_rest_finds_the_best_allowed_value(criterion, n_classes, least):
    recipe = stump(criterion, least, categorical_split="one_vs_rest")
    for seed in range(10):
        codes, y = one_column(seed, 2 + seed, n_classes)
        sides = [codes == value for value in set(codes)]
        assert achieved(recipe, codes, y) == best_of(criterion, y, sides, least)


def test_multiway_gives_each_value_a_branch():
    tree = stump(categorical_split="multiway").fit([["b"], ["a"], ["c"], ["a"]], [0, 1, 0, 1])
    assert tree.root.test.groups == (("a",), ("b",), ("c",))


@pytest.mark.compiled
@pytest.mark.parametrize("split", ["subset", "one_vs_rest"])
def test_memory_follows_values_times_classes(split):
    n_values, n_classes = 4000, 200
    codes = np.arange(5 * n_values) % n_values
    X, y, recipe = categories(codes), codes % n_classes, stump(categorical_split=split)
    recipe.fit(X[:500], y[:500])
    tracemalloc.start()
    try:
        assert recipe.fit(X, y).n_leaves == 2
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < 8 * (n_values * n_classes * 8)


def test_too_large_an_enumeration_is_refused():
    with pytest.raises(dtcore.RecipeError, match="at most 16"):
        dtcore.component("subset(exhaustive=30)")
