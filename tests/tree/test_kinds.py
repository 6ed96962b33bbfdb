"""The node view and the model, for each kind of test and leaf."""

import attrs
import numpy as np
import pytest

from dtcore.errors import DataError
from dtcore.tree import Categories, Constant, Cut, Intervals, Known, Linear, Probabilities, predictor
from dtcore.tree.conditions import read_test
from tests.tree.by_hand import (
    NUMBER,
    PEOPLE,
    build,
    curves,
    cut,
    every_test,
    fork,
    intervals,
    leaf,
    linear,
    linear_leaves,
    term,
)


def test_the_view_says_the_kind_of_test():
    tree = every_test()
    inner = [node for node in tree.nodes() if node.test]
    assert [type(node.test) for node in inner] == [Known, Intervals, Linear, Categories, Cut]
    assert [node.test.threshold for node in inner] == [None, None, 3, None, 65]
    assert [(term.column.name, term.weight) for term in inner[2].test.terms] == [
        ("age", 0.52),
        ("income", -1 / 3),
    ]
    lists = tree.structure.groups, tree.structure.bounds, tree.structure.terms
    for node in inner:
        assert read_test(tree.structure.tests[node.index], *lists, PEOPLE, len(node.children)) == node.test


def test_the_view_says_the_kind_of_leaf():
    classes, curve, equation = every_test().node(2).leaf, curves(2).node(2).leaf, linear_leaves().node(1).leaf
    assert (type(classes), classes.prediction, classes.outputs) == (
        Probabilities,
        "yes",
        {"no": 0.2, "yes": 0.8},
    )
    assert (type(curve), curve.prediction) == (Constant, 1)
    assert curve.outputs == {"median": 1, "S(1)": 0.5, "S(2)": 0.25}
    assert (equation.prediction, equation.intercept, equation.terms[1].code) == (10, -29, 0)


def test_predict_gives_the_first_outputs():
    rows = [[40, 0, None], [None, 0, None]]
    assert curves(2).predict_outputs(rows)[:, [0, 2]].tolist() == [[1, 0.25], [1.75, 0.4375]]
    assert curves(2).predict(rows).tolist() == [1, 1.75]
    assert curves(2, 2).predict(rows).shape == (2, 2)


def test_linear_leaves_in_several_tasks(monkeypatch):
    root = fork(cut(0, 0.0), leaf(1, terms=[term(0, 2.0)]), leaf(1, terms=[term(0, 3.0)]), shares=[0, 0])
    tree, x = build(root, PEOPLE[:1], NUMBER), np.arange(-5.0, 5)
    monkeypatch.setattr(predictor, "ROWS_PER_TASK", 3)
    assert tree.predict(x, n_jobs=2).tolist() == np.where(x <= 0, 2 * x, 3 * x).tolist()
    with pytest.raises(DataError, match="Row 10 "):
        tree.predict([*x, None])


def test_a_linear_test_credits_all_its_columns():
    tree = build(fork(linear({1: 5.0, 0: 1.0}, 0.0), leaf(2, 0), leaf(0, 2)), PEOPLE)
    assert tree.importances == {"age": 0.5, "income": 0.5, "colour": 0}


def test_importance_adds_up_the_targets():
    low = fork(cut(1, 0.0), leaf(1, mean=[0, -2]), leaf(1, mean=[0, 2]), mean=[0, 0])
    root = fork(cut(0, 0.0), low, leaf(2, mean=[2, 0]), mean=[1, 0])
    tree = build(root, PEOPLE[:2], NUMBER, outputs="ab", n_predicted=2)
    assert tree.importances == pytest.approx({"age": 4 / 12, "income": 8 / 12})


def test_a_narrow_float_meets_the_bound_that_it_is_written_as():
    tree = build(fork(intervals(0, 0.1, 0.6), leaf(1, 0), leaf(1, 0), leaf(1, 0)), PEOPLE[:1])
    x = np.float32([0.1, 0.6, 0.6000001])
    assert tree.apply(x).tolist() == tree.route(tree.encode(x))[1].tolist() == [1, 2, 3]


def test_recorded_class_weights_tell_reweighting_from_smoothing():
    lone = attrs.evolve(build(leaf(3, 1), PEOPLE), values=np.array([[0.5, 0.5]]))
    found = [
        attrs.evolve(lone, class_weights=np.array(each)) for each in ([1.0, 3.0], [1.0, 2.0], [1.0, 1.0])
    ]
    assert [tree.adjustment for tree in found] == ["reweighted", "smoothed", "smoothed"]
    assert [str(tree).split("Predictions are ")[1] for tree in (*found, lone)] == [
        "reweighted by class.",
        "smoothed and reweighted by class.",
        "smoothed.",
        "smoothed or reweighted.",
    ]
