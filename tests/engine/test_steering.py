"""Class weights and misclassification costs."""

import numpy as np
import pandas as pd
import pytest

import dtcore
from dtcore.data import deal_folds, prepare

X, Y = [["a"]] * 50 + [["b"]] * 50, ["good"] * 50 + ["good"] * 35 + ["bad"] * 15
CLASSIFIERS = pytest.mark.parametrize(
    "recipe", [dtcore.ID3, dtcore.C45, dtcore.CART], ids=lambda one: one.name
)


@CLASSIFIERS
@pytest.mark.parametrize(
    "option", [{"costs": {"bad": 5}}, {"class_weight": {"bad": 5}}, {"class_weight": "balanced"}]
)
def test_a_dear_class_gets_its_leaf_and_the_counts_stay_true(recipe, option):
    assert set(recipe.fit(X, Y).predict(X)) == {"good"}
    tree = recipe.fit(X, Y, **option)
    assert tree.predict([["a"], ["b"]]).tolist() == ["good", "bad"]
    assert tree.structure.counts.tolist() == [[15, 85], [0, 50], [15, 35]]
    assert "bad (50.0/35.0)" in str(tree)


def test_class_weights_move_the_probabilities_and_costs_do_not():
    assert dtcore.C45.fit(X, Y, costs={"bad": 5}).predict_proba([["b"]])[0] == pytest.approx([0.3, 0.7])
    weighted = dtcore.C45.fit(X, Y, class_weight={"bad": 5})
    assert weighted.predict_proba([["b"]])[0] == pytest.approx([75 / 110, 35 / 110])


def test_costs_leave_a_missing_value_the_plain_frequencies():
    assert dtcore.C45.fit(X, Y, costs={"bad": 5}).predict_proba([[None]])[0] == pytest.approx([0.15, 0.85])


def test_each_way_to_write_costs_is_the_same():
    frame = pd.DataFrame([[0, 1], [5, 0]], index=["good", "bad"], columns=["good", "bad"])
    for costs in ([[0, 5], [1, 0]], {"bad": 5}, {("bad", "good"): 5}, {"bad": {"good": 5}}, frame):
        assert dtcore.C45.fit(X, Y, costs=costs).costs.tolist() == [[0, 5], [1, 0]]


def test_the_label_has_the_least_expected_cost_even_if_its_class_is_the_rarest():
    costs = [[0, 10, 1], [10, 0, 1], [1, 1, 0]]
    assert dtcore.ID3.fit([[0]] * 21, [0] * 10 + [1] * 10 + [2], costs=costs).root.label == 2


def test_the_scale_of_the_weights_does_not_matter():
    small, large = (dtcore.C45.fit(X, Y, class_weight=[5 * unit, unit]) for unit in (2**-20, 2**20))
    assert small == large


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"class_weight": "even"}, "'balanced'"),
        ({"class_weight": {"bda": 2}}, "bad"),
        ({"class_weight": [0, 0]}, "weight of 0"),
        ({"class_weight": [1, 2, 3]}, "shape"),
        ({"costs": {"bad": -1}}, "negative"),
        ({"costs": [[0, np.nan], [1, 0]]}, "finite"),
        ({"costs": [[1, 1], [1, 0]]}, "no more than getting it right"),
    ],
)
def test_bad_options_are_explained(option, message):
    with pytest.raises(dtcore.DataError, match=message):
        dtcore.C45.fit(X, Y, **option)


def test_regression_refuses_them():
    with pytest.raises(dtcore.DataError, match="for classification"):
        dtcore.CART_REGRESSION.fit(X, range(100), class_weight="balanced")


def credit_cost(table, recipe, seed=0, **options):
    """Over ten folds, where a missed bad risk costs 5 and a refused good one 1."""
    folds, total = deal_folds(prepare(table, "class", task="classification"), 10, seed).of_row, 0
    for fold in range(10):
        held = table.take(folds == fold)
        truth = np.array(held.to_dict()["class"])
        wrong = recipe.fit(table.take(folds != fold), "class", **options).predict(held) != truth
        total += np.where(truth == "bad", 5, 1)[wrong].sum()
    return total


@pytest.mark.compiled
@pytest.mark.parametrize("recipe", [dtcore.J48, dtcore.C45, dtcore.CART], ids=lambda one: one.name)
def test_costs_beat_refusing_every_credit(reference, recipe):
    table = dtcore.read_table(reference / "data/classification/credit-g.arff")
    assert credit_cost(table, recipe, costs={"bad": 5}) < 700 < 900 < credit_cost(table, recipe)
