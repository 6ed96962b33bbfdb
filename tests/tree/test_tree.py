import copy
import pickle

import attrs
import numpy as np
import pytest
from hypothesis import given
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from dtcore.data.table import Column
from dtcore.errors import DataError, DataTypeError
from dtcore.tree import decide, load, predictor, router
from tests.tree.by_hand import build, by_value, chain, cut, fork, from_sklearn, leaf, naive_parts, weather
from tests.tree.strategies import probe_rows, trees


@given(trees(routings=["one_way", "shared"]))
def test_predict_and_apply_follow_from_the_parts(tree):
    rows, cells = probe_rows(tree)
    np.testing.assert_array_equal(tree.encode(rows), cells)
    heaviest = [max(naive_parts(tree.structure, row), key=lambda part: part[1])[0] for row in cells]
    assert tree.apply(rows).tolist() == heaviest
    if tree.is_regression:
        first = tree.predict_outputs(rows)[:, : tree.n_predicted]
        wanted = (first if tree.n_predicted > 1 else first[:, 0]).tolist()
    else:
        wanted = [tree.classes[at] for at in decide(tree.predict_proba(rows), tree.costs)]
    assert repr(tree.predict(rows).tolist()) == repr(wanted)
    np.testing.assert_array_equal(tree.predict_outputs(rows), tree.predict_encoded(cells))


@pytest.mark.parametrize("learner", [DecisionTreeClassifier, DecisionTreeRegressor])
def test_a_tree_of_scikit_learn_predicts_and_ranks_columns_as_there(learner):
    random = np.random.default_rng(0)
    X = random.normal(size=(600, 4)).astype(np.float32)
    y = (X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=600)).round().clip(-1, 1)
    model = learner(min_samples_leaf=5, random_state=0).fit(X[:300], y[:300])
    tree = from_sklearn(model)
    np.testing.assert_allclose(tree.predict(X), model.predict(X))
    np.testing.assert_allclose(list(tree.importances.values()), model.feature_importances_)
    assert (tree.n_nodes, tree.n_leaves, tree.depth) == (
        model.tree_.node_count,
        model.get_n_leaves(),
        model.get_depth(),
    )


def test_a_lone_leaf_finds_no_column_important():
    assert weather().cut([0]).importances == {"outlook": 0, "humidity": 0, "windy": 0}


def test_tasks_threads_and_scratch_size_change_nothing(monkeypatch):
    tree = weather()
    rows, _ = probe_rows(tree, 500)
    methods = tree.predict, tree.predict_proba, tree.apply
    wanted = [method(rows).tolist() for method in methods]
    monkeypatch.setattr(predictor, "ROWS_PER_TASK", 130)
    monkeypatch.setattr(router, "ROWS_IN_FLIGHT", 50)
    monkeypatch.setattr(predictor, "MIXED_CELLS", 16)
    assert [method(rows, n_jobs=3).tolist() for method in methods] == wanted


def test_an_unseen_value_is_missing_and_one_without_a_branch_gets_the_nodes_distribution():
    tree = build(
        fork(by_value(0, 0, 1), leaf(10, 0), leaf(0, 6), shares=[0, 1]),
        [Column("c", "categorical", tuple("abc"))],
    )
    assert tree.predict_proba([["z"], ["c"]]).tolist() == [[0, 1], [0.625, 0.375]]


def test_float32_read_in_place_meets_the_threshold_that_it_is_written_as(monkeypatch):
    monkeypatch.setattr("dtcore.tree.model.LONG_ARRAY", 0)
    tree = build(fork(cut(0, 0.1), leaf(1, 0), leaf(0, 3)), [Column("x", "numeric")])
    X = np.array([[0.10000001], [0.1], [np.nan]], np.float32)
    assert tree.predict_proba(X).tolist() == [[0, 1], [1, 0], [0.25, 0.75]]


def test_no_rows_give_no_predictions():
    assert chain(2).predict_proba(np.empty((0, 1))).shape == (0, 2)
    assert chain(2).predict(np.empty((0, 1))).shape == (0,)


def test_a_refused_value_is_named_by_row_and_column():
    with pytest.raises(DataError, match=r"Row 2 .* column 'x'"):
        chain(2, shares=[0, 0]).predict([[1.0], [2.0], [None], [None]])


def test_a_regression_tree_has_no_probabilities():
    tree = build(
        fork(cut(0, 0), leaf(1, mean=1), leaf(3, mean=5), mean=4),
        [Column("x", "numeric")],
        Column("y", "numeric"),
    )
    assert (tree.predict([[None]]).tolist(), tree.root.label, tree.root.errors, tree.classes) == (
        [4],
        4,
        4,
        (),
    )
    with pytest.raises(DataTypeError, match="Use predict"):
        tree.predict_proba([[1]])


def test_depth_is_no_limit(tmp_path):
    tree = chain(3000)
    tree.save(tmp_path / "deep.json")
    assert tree.predict([[2999], [2998], [None]]).tolist() == ["yes", "no", "no"]
    assert (tree.depth, str(tree).count("\n"), list(tree.to_dict())) == (3000, 6001, ["x"])
    for twin in (
        copy.copy(tree),
        copy.deepcopy(tree),
        pickle.loads(pickle.dumps(tree)),
        load(tmp_path / "deep.json"),
    ):
        assert twin == tree
        assert hash(twin) == hash(tree)
        assert twin.apply([[2999]]) == tree.apply([[2999]])
    *_, deepest = tree.nodes()
    assert pickle.loads(pickle.dumps(deepest)).depth == 3000


def test_equality_looks_at_the_tree_and_not_its_history():
    tree = weather()
    assert tree == attrs.evolve(tree, recipe={}, notes={"a": 1})
    assert tree != attrs.evolve(tree, values=tree.values[:, ::-1])
    assert tree != attrs.evolve(tree, costs=np.ones((2, 2)))
    assert tree not in (tree.cut([1]), "weather")
    moved = weather()
    moved.structure.tests.base["threshold"][1] = 76
    assert tree != moved


def test_the_node_view():
    tree = weather()
    assert [node.index for node in tree.nodes()] == [0, 1, 4, 5, 2, 3, 6, 7]
    sunny = tree.node(1)
    assert (sunny.parent, sunny.depth, sunny.weight, sunny.label, sunny.errors) == (tree.root, 1, 5, "no", 2)
    assert (sunny.test.column.name, sunny.test.threshold, sunny.share) == ("humidity", 75, 5 / 14)
    assert (sunny.condition.values, sunny.children[1].condition.low) == (("sunny",), 75)
    assert tree.root.test.groups == (("sunny",), ("overcast",), ("rainy",))
    with pytest.raises(IndexError, match="no node 8"):
        tree.node(8)


@pytest.mark.parametrize(
    ("array", "field", "at", "value", "cause"),
    [
        ("tests", "column", 1, 3, "column that does not exist"),
        ("tests", "column", 2, 0, "test without children"),
        ("tests", "column", 1, 0, "does not suit"),
        ("tests", "below", 1, 2, "branch that does not exist"),
        ("tests", "otherwise", 0, -2, "branch that does not exist"),
        ("tests", "threshold", 1, np.nan, "not a number"),
        ("tests", "n_values", 0, 0, "lists no categories"),
        ("tests", "first_value", 0, 2**31 - 1, "do not exist"),
        ("links", "first_child", 3, 1, "not a tree"),
        ("links", "n_children", 3, 1, "not a tree"),
        ("links", "n_surrogates", 0, 1, "surrogates that do not exist"),
        ("groups", ..., (1, 0), 0, "out of order"),
        ("groups", ..., (2, 0), 4, "category that does not exist"),
        ("groups", ..., (2, 1), 3, "branch that does not exist"),
        ("shares", ..., 1, 0.9, "sum to neither"),
        ("shares", ..., 1, np.nan, "share outside"),
        ("counts", ..., (1, 0), -1, "negative"),
    ],
)
def test_changed_arrays_never_reach_a_kernel(array, field, at, value, cause):
    fresh, used, row = weather(), weather(), [[None, None, None]]
    wanted = used.predict_proba(row).tolist()
    for tree in (fresh, used):
        getattr(tree.structure, array).base[field][at] = value
    assert used.predict_proba(row).tolist() == wanted
    with pytest.raises(DataError, match=cause):
        fresh.predict(row)
    with pytest.raises(DataError, match=cause):
        used.validate()


def test_encoded_rows_of_the_wrong_width_are_refused():
    with pytest.raises(DataError, match="3 columns"):
        weather().route(np.zeros((2, 1)))
