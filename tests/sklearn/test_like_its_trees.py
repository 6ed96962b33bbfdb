"""Sparse input, `decision_path` and the limits, as scikit-learn's own trees have them."""

import tracemalloc

import numpy as np
import pytest
from scipy import sparse
from sklearn.model_selection import GridSearchCV
from sklearn.tree import DecisionTreeRegressor

import dtcore
from dtcore.sklearn import TreeClassifier, TreeRegressor

X = sparse.random(300, 12, 0.3, "csr", random_state=0)
Y = X @ np.arange(12.0)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix])
@pytest.mark.parametrize("dtype", [np.float64, np.float32, np.int8, np.bool_])
def test_sparse_rows_are_their_dense_ones(form, dtype, monkeypatch):
    monkeypatch.setattr("dtcore.tree.sparse.BLOCK_CELLS", 500)
    dense = (X.toarray() * 5).astype(dtype)
    if dense.dtype.kind == "f":
        dense[::7, 11] = np.nan
    options = {"recipe": "c45", "categorical": [10] if dtype is np.int8 else None}
    model, expected = (TreeClassifier(**options).fit(rows, Y > 9) for rows in (form(dense), dense))
    assert model.tree_ == expected.tree_ and model.get_n_leaves() > 3
    for method in ("predict", "predict_proba", "apply"):
        np.testing.assert_array_equal(getattr(model, method)(form(dense)), getattr(expected, method)(dense))
    assert (model.decision_path(form(dense)) != expected.decision_path(dense)).nnz == 0


def test_a_recipe_takes_sparse_rows_with_columns_left_out():
    tree = dtcore.CART_REGRESSION.fit(X, Y, ignore=[0, 11], max_depth=3)
    np.testing.assert_array_equal(tree.predict(X), tree.predict(X.toarray()))
    assert tree.predict(X[:0]).shape == (0,)
    assert tree.cut([0]).predict(X) == pytest.approx(np.full(300, Y.mean()))
    with pytest.raises(dtcore.DataError, match="X has 3 columns"):
        tree.predict(X[:, :3])


def test_a_huge_sparse_table_is_predicted_without_being_made_dense_and_is_refused_by_a_fit():
    def wide(n_rows):
        cells = np.ones(n_rows), (np.arange(n_rows), np.arange(n_rows) % 2)
        return sparse.csr_array(cells, (n_rows, 2000))

    model, huge = TreeClassifier("id3").fit(wide(10), np.arange(10) % 2), wide(300_000)
    tracemalloc.start()
    predicted, (_, peak) = model.predict(huge), tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert (predicted == np.arange(300_000) % 2).all() and peak < 150e6
    with pytest.raises(dtcore.DataError, match="600,000,000 cells, zeros included"):
        model.fit(huge, predicted)


def test_decision_path_equals_scikit_learn_s():
    ours = TreeRegressor("cart_regression", pruning=[], max_depth=3, min_leaf=10).fit(X, Y)
    theirs = DecisionTreeRegressor(max_depth=3, min_samples_leaf=10).fit(X, Y)
    depth_first = [node.index for node in ours.tree_.nodes()]
    np.testing.assert_array_equal(
        ours.decision_path(X).toarray()[:, depth_first], theirs.decision_path(X).toarray()
    )


def test_a_shared_row_passes_through_every_node_that_a_part_reaches():
    model = TreeClassifier("c45").fit([[1], [2], [3], [4]] * 3, list("aabb") * 3)
    assert model.decision_path([[1], [np.nan]]).toarray().tolist() == [[1, 1, 0], [1, 1, 1]]


@pytest.mark.parametrize(("estimator", "y"), [(TreeClassifier(), Y > 9), (TreeRegressor(), Y)])
@pytest.mark.parametrize(
    ("name", "tight", "loose"), [("max_depth", 1, 4), ("max_leaves", 2, 9), ("min_leaf", 120, 5)]
)
def test_a_grid_search_sets_the_limits(estimator, y, name, tight, loose):
    search = GridSearchCV(estimator, {name: np.array([tight, loose])}, cv=2, error_score="raise").fit(X, y)
    tree = search.best_estimator_.tree_
    assert search.best_params_ == {name: loose}
    lightest = tree.structure.counts.sum(axis=1).min()
    assert {"max_depth": tree.depth <= 4, "max_leaves": tree.n_leaves <= 9, "min_leaf": lightest >= 5}[name]
