"""Counts, relative weights, copied rows and class weights."""

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import BaggingClassifier
from sklearn.model_selection import KFold, cross_val_score

import dtcore
from dtcore.sklearn import TreeClassifier
from tests.engine.comparing import assert_same_tree

pytestmark = pytest.mark.compiled


def survey(n_rows=2000, missing=0.0):
    random = np.random.default_rng(0)
    X = random.normal(size=(n_rows, 5))
    y = X[:, 0] + X[:, 1] * X[:, 2] + random.normal(size=n_rows) > 0
    X[random.random(X.shape) < missing] = np.nan
    return X, y, random.integers(1500, 2500, n_rows)


def test_large_whole_weights_are_refused_until_it_is_said_what_they_are():
    X, y, weights = survey()
    with pytest.raises(dtcore.DataError, match=r"weights_are='counts'.*'relative'"):
        dtcore.C45.fit(X, y, sample_weight=weights)
    relative = dtcore.C45.fit(X, y, sample_weight=weights, weights_are="relative")
    assert_same_tree(relative, dtcore.C45.fit(X, y, sample_weight=weights / 7))
    assert relative.root.weight == pytest.approx(len(y))
    assert 3 * relative.n_nodes < dtcore.C45.fit(X, y, sample_weight=weights, weights_are="counts").n_nodes


def test_they_are_not_refused_where_the_tree_is_the_same():
    X, y, weights = survey()
    assert dtcore.ID3.fit(X, y, sample_weight=weights, max_depth=2).root.weight == weights.sum()


@pytest.mark.parametrize("weight", [0.01, 7, 2.5])
def test_one_weight_for_all_changes_nothing(weight):
    X, y, _ = survey(300)
    assert dtcore.C45.fit(X, y, sample_weight=weight) == dtcore.C45.fit(X, y)


@pytest.mark.parametrize("count", [2000, 10**10])
def test_slivers_of_rows_do_not_multiply_the_nodes(count):
    X, y, _ = survey(missing=0.3)
    tree = dtcore.C45.fit(X, y, sample_weight=np.full(len(y), count), weights_are="counts")
    assert tree.n_leaves < 4 * len(y)  # No more than if each quarter of a row had its own leaf.


@pytest.mark.parametrize("pruner", ["cost_complexity", "reduced_error", "error_based", "pessimistic"])
def test_a_table_of_counts_gives_the_tree_of_its_rows(pruner):
    smell, is_poisonous = np.array(list("aabbcdef")), np.array([0, 1, 0, 1, 1, 1, 0, 1])
    counts, recipe = [3408, 120, 400, 7, 2160, 576, 400, 36], dtcore.CART.replace(pruning=[pruner])
    tree = recipe.fit({"smell": smell}, is_poisonous, sample_weight=counts, weights_are="counts")
    assert_same_tree(tree, recipe.fit({"smell": smell.repeat(counts)}, is_poisonous.repeat(counts)))
    assert tree.predict({"smell": list("abcdef")}).tolist() == [0, 0, 1, 1, 0, 1]


@pytest.mark.parametrize("copies", [2, 3, 10])
def test_copying_every_row_leaves_about_the_same_tree_and_the_same_reported_error(copies):
    X, y, _ = survey()
    once, copied = dtcore.CART.fit(X, y), dtcore.CART.fit(X.repeat(copies, axis=0), y.repeat(copies))
    assert copied.n_leaves == once.n_leaves
    assert copied.notes["pruning_path"].cv_costs.min() == pytest.approx(
        once.notes["pruning_path"].cv_costs.min()
    )


def test_groups_keep_a_customer_s_rows_from_vouching_for_each_other():
    random = np.random.default_rng(0)
    customer = np.arange(200).repeat(8)
    X = {"income": random.normal(size=200)[customer], "visit": random.random(1600), "customer": customer}
    y = (random.random(200) < 0.3)[customer]
    assert dtcore.CART.fit(X, y, ignore=["customer"]).n_leaves > 40
    assert dtcore.CART.fit(X, y, groups="customer").n_leaves < 10
    result = dtcore.compare(["id3"], (X, y), groups="customer", folds=4, n_jobs=1, progress=False)
    assert result.means("accuracy").item() < 0.7


def test_a_huge_target_with_huge_counts_is_a_tree_or_an_error_about_the_data():
    X, _, weights = survey(50)
    y = np.sign(X[:, 0]) * 1e150
    assert dtcore.CART_REGRESSION.fit(X, y, sample_weight=weights * 1e6, weights_are="relative").n_leaves == 2
    with pytest.raises(dtcore.DataError, match="too large"):
        dtcore.CART_REGRESSION.fit(X, y, sample_weight=weights * 1e6, weights_are="counts")
    with pytest.raises(dtcore.DataError, match="too many for counts"):
        dtcore.C45.fit(X, y > 0, sample_weight=weights * 1e140, weights_are="counts")


@pytest.mark.parametrize("recipe", [dtcore.C45, dtcore.CART], ids=lambda recipe: recipe.name)
def test_a_class_of_weight_0_is_never_predicted_and_steers_nothing(recipe):
    X, y, _ = survey(400)
    y = np.where(np.arange(400) % 5 == 0, 2, y)
    tree = recipe.fit(X, y, class_weight={2: 0})
    assert (tree.classes, tree.predict_proba(X)[:, 2].max()) == ((0, 1, 2), 0)
    assert tree.root.test.column == recipe.fit(X[y < 2], y[y < 2]).root.test.column


@pytest.mark.filterwarnings("ignore:.*which y lacks")
@pytest.mark.parametrize(
    "option", [{"class_weight": {0: 1, 1: 1, 2: 9}}, {"class_weight": {2: 9}}, {"costs": {(2, 0): 9}}]
)
def test_a_fold_or_a_bag_may_lack_a_class_that_is_named(option):
    X, y, _ = survey(60)
    y = np.append(2, y[1:])
    model = TreeClassifier("c45", **option)
    assert np.isfinite(cross_val_score(model, X, y, cv=KFold(3), error_score="raise")).all()
    assert len(BaggingClassifier(model, n_estimators=6, random_state=0).fit(X, y).predict(X)) == 60


def test_an_estimator_warns_of_a_class_that_may_be_misspelt():
    with pytest.warns(UserWarning, match="'bda'"):
        TreeClassifier("c45", class_weight={"bda": 5}).fit([[0], [1]], ["bad", "good"])


@pytest.mark.parametrize("library", ["pandas", "polars"])
def test_a_column_of_the_frame_given_as_a_series_is_no_feature(library):
    X, y, weights = survey(200)
    columns = {"a": X[:, 0], "y": np.where(y, "yes", "no"), "n": weights % 3 + 1}
    frame = pd.DataFrame(columns) if library == "pandas" else pytest.importorskip("polars").DataFrame(columns)
    tree = dtcore.C45.fit(frame, frame["y"], sample_weight=frame["n"])
    assert tree == dtcore.C45.fit(frame, "y", sample_weight="n")
    assert TreeClassifier("c45").fit(frame, frame["y"], frame["n"]).tree_ == tree
    assert dtcore.C45.fit(frame, frame["a"] > 0).root.test.column.name == "a"


@pytest.mark.parametrize(
    ("y", "fault"),
    [([f"note {row}" for row in range(24)], "no other row has"), (np.arange(300) * 997, "is continuous")],
)
def test_a_target_that_is_no_set_of_classes_is_refused_unless_it_is_declared(y, fault):
    table = {"x": np.arange(len(y)), "y": y}
    with pytest.raises(dtcore.DataError, match=fault):
        dtcore.C45.fit(table, "y")
    assert len(dtcore.C45.fit(table, "y", categorical=["y"]).classes) == len(y)
    assert len(dtcore.C45.fit({"x": table["x"]}, pd.Categorical(y)).classes) == len(y)
