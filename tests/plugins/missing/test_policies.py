import numpy as np
import pytest

import dtcore
from dtcore.tree import Known
from tests.plugins.by_definition import categories, fall, one_column, stump

X = [[1]] * 2 + [[2]] * 6 + [[None]] * 2
Y = ["a"] * 2 + ["b"] * 6 + ["a"] * 2


@pytest.mark.parametrize(
    ("policy", "weights", "chance_of_a"),
    [
        ("fractional", [2.5, 7.5], 0.4),
        ("most_common", [2, 8], 0.25),
        ("surrogate", [2, 8], 0.25),
        ("best_branch", [4, 6], 1),
        ("own_branch", [2, 6, 2], 1),
    ],
)
def test_where_missing_rows_go(policy, weights, chance_of_a):
    tree = stump(missing=policy).fit(X, Y)
    assert [child.weight for child in tree.root.children] == weights
    assert tree.predict_proba([[None]])[0, 0] == pytest.approx(chance_of_a)


@pytest.mark.parametrize("policy", ["most_common", "surrogate", "best_branch", "own_branch"])
def test_the_heaviest_branch_takes_them_if_training_had_none(policy):
    tree = stump(missing=policy).fit(X[:8], Y[:8])
    assert tree.n_leaves == 2
    assert tree.predict_proba([[None]]).tolist() == [[0, 1]]


def test_refuse_names_the_column_in_training_and_at_prediction():
    recipe = stump(missing="refuse")
    with pytest.raises(dtcore.DataError, match="'size'"):
        recipe.fit(X, Y, feature_names=["size"])
    with pytest.raises(dtcore.DataError, match="'size'"):
        recipe.fit(X[:8], Y[:8], feature_names=["size"]).predict([[None]])


def by_policy(policy, criterion, y, branch):
    """The score of a test, whose `branch` is NaN for a row without a value."""
    known = branch == branch
    hosts, weights = np.unique(branch[known], return_counts=True)
    if policy in ("fractional", "surrogate"):
        return fall(criterion, y[known], branch[known]) * known.mean()
    hosts = {"best_branch": hosts, "own_branch": [-1], "most_common": [hosts[weights.argmax()]]}[policy]
    return max(fall(criterion, y, np.where(known, branch, host)) for host in hosts)


@pytest.mark.parametrize("policy", ["fractional", "most_common", "surrogate", "best_branch", "own_branch"])
@pytest.mark.parametrize(
    ("criterion", "n_classes"), [("gini", 2), ("information_gain", 3), ("squared_error", 0)]
)
def test_the_cut_that_scores_best_under_the_policy_wins(policy, criterion, n_classes):
    for seed in range(6):
        x, y = one_column(seed, 9, n_classes, missing=0.3)
        z = np.where(np.random.default_rng(seed).random(len(y)) < 0.1, np.nan, one_column(seed + 9, 6, 2)[0])
        columns = np.column_stack([x, z])
        scores = {
            (column, low): by_policy(policy, criterion, y, np.where(np.isnan(values), np.nan, values > low))
            for column, values in enumerate(columns.T)
            for low in np.unique(values[values == values])[:-1]
        }
        if policy in ("best_branch", "own_branch"):
            scores |= {
                (column, None): fall(criterion, y, np.isnan(values))
                for column, values in enumerate(columns.T)
            }
        test = stump(criterion, missing=policy).fit(columns, y).root.test
        values = columns[:, test.position]
        low = None if isinstance(test, Known) else values[values <= test.cut].max()
        assert scores[test.position, low] == pytest.approx(max(scores.values()))


@pytest.mark.parametrize(
    ("criterion", "n_classes"), [("gini", 3), ("information_gain", 2), ("squared_error", 0)]
)
@pytest.mark.parametrize("n_values", [3, 12])
def test_best_branch_picks_the_best_of_many(criterion, n_classes, n_values):
    recipe = stump(criterion, missing="best_branch", categorical_split="multiway")
    for seed in range(8):
        codes, y = one_column(seed, n_values, n_classes, 150, missing=0.2)
        leaves = recipe.fit(categories(codes), y).apply(categories(codes))
        assert fall(criterion, y, leaves) == pytest.approx(
            max(by_policy("best_branch", criterion, y, codes), fall(criterion, y, np.isnan(codes)))
        )


@pytest.mark.parametrize(
    "recipe", [dtcore.ID3, dtcore.C45, dtcore.CART, dtcore.CART_REGRESSION], ids=lambda recipe: recipe.name
)
@pytest.mark.parametrize("policy", ["own_branch", "best_branch"])
@pytest.mark.parametrize(
    "known",
    [["x"] * 30, [1.0] * 30, list(range(30)), list("abc") * 10],
    ids=["tick", "one", "numbers", "text"],
)
def test_having_a_value_can_be_the_test(recipe, policy, known):
    tree = recipe.replace(missing=policy).fit({"vip": known + [None] * 70}, [1] * 30 + [2] * 70)
    assert isinstance(tree.root.test, Known)
    assert [(child.label, child.weight, child.is_leaf) for child in tree.root.children] == [
        (1, 30, True),
        (2, 70, True),
    ]
    assert tree.predict({"vip": [known[0], None]}).tolist() == [1, 2]
