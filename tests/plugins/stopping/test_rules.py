import numpy as np
import pytest
from scipy import stats

import dtcore

CHAIN = np.arange(12)[:, None], np.arange(12) % 2
PLAIN = dtcore.ID3.replace(stopping=[])


def is_split(recipe, table, numbers=(0, 1, 2)):
    """`table[branch][target]` holds weights."""
    branches, targets = np.indices(np.shape(table)).reshape(2, -1)
    X, y = [[f"v{branch}"] for branch in branches], np.take(numbers, targets)
    return recipe.fit(X, y, sample_weight=np.ravel(table), weights_are="counts").n_nodes > 1


@pytest.mark.parametrize("depth", [0, 1, 4])
def test_max_depth(depth):
    assert PLAIN.add(f"max_depth({depth})").fit(*CHAIN).depth == depth


def test_min_split_counts_weight():
    tree = PLAIN.add("min_split(10)").fit(*CHAIN, sample_weight=np.full(12, 2))
    assert min(node.weight for node in tree.nodes() if not node.is_leaf) == 10


def test_min_gain_needs_the_score_clearly_exceeded():
    assert is_split(PLAIN.add("min_gain(0.999)"), [[5, 0], [0, 5]])
    assert not is_split(PLAIN.add("min_gain(1)"), [[5, 0], [0, 5]])
    assert is_split(PLAIN, [[5, 5], [5, 5]])
    assert not is_split(PLAIN.add("min_gain"), [[5, 5], [5, 5]])


def test_min_branch_needs_two_heavy_branches():
    assert is_split(PLAIN.add("min_branch(3)"), [[3, 0], [0, 1], [0, 3]])
    assert not is_split(PLAIN.add("min_branch(3)"), [[9, 0], [0, 2], [0, 2]])


@pytest.mark.parametrize(("n_rows", "least"), [(30, 2), (200, 10), (2000, 25)])
def test_min_branch_asks_a_share_of_each_side_up_to_a_cap(n_rows, least):
    x = np.arange(n_rows)
    tree = PLAIN.add("min_branch(2, share=0.1, cap=25)", "max_depth(1)").fit(x[:, None], x == 0)
    assert tree.root.children[0].weight == least


TABLES = [
    [[8, 2], [3, 7]],
    [[9, 1, 0], [2, 5, 0], [4, 4, 0]],
    [[30, 5, 9], [2, 20, 1], [7, 7, 7], [1, 0, 12]],
]


@pytest.mark.parametrize("table", TABLES)
def test_significance_is_pearsons_test(table):
    present = np.array(table)[:, np.any(table, axis=0)]
    p = stats.chi2_contingency(present, correction=False).pvalue
    assert is_split(PLAIN.add(f"significance({p * 1.0001})"), table)
    assert not is_split(PLAIN.add(f"significance({p * 0.9999})"), table)


@pytest.mark.parametrize("table", TABLES)
@pytest.mark.parametrize("offset", [0.5, 1e9])
def test_significance_in_regression_tests_the_variance_explained(table, offset):
    numbers = np.array([0.0, 1.0, 4.0])
    groups = [numbers[: len(row)].repeat(row) for row in table]
    n, freedom = np.sum(table), len(table) - 1
    odds = stats.f_oneway(*groups).statistic * freedom / (n - len(table))
    p = stats.chi2.sf(n * odds / (1 + odds), freedom)
    recipe = PLAIN.replace(criterion="squared_error", leaf="mean")
    assert is_split(recipe.add(f"significance({p * 1.0001})"), table, numbers + offset)
    assert not is_split(recipe.add(f"significance({p * 0.9999})"), table, numbers + offset)


@pytest.mark.parametrize("base", [dtcore.CART, dtcore.CART_REGRESSION], ids=["classes", "numbers"])
def test_significance_looks_only_at_the_rows_with_a_value(base):
    recipe = base.replace(pruning=[], missing="fractional").add("significance(0.5)")
    X = [["a"]] * 10 + [["b"]] * 10 + [[None]] * 30
    assert recipe.fit(X, [1] * 20 + [3] * 30).n_nodes == 1
    assert recipe.fit(X, [1] * 10 + [3] * 40).n_nodes == 3


@pytest.mark.parametrize("text", ["max_depth(1.5)", "min_split(-1)", "significance(1)", "min_branch('2')"])
def test_a_wrong_parameter_is_named(text):
    with pytest.raises(dtcore.RecipeError, match="must be"):
        PLAIN.add(text)
