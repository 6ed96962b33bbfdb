"""The compiled walk over all trees gives what each tree gives, for every kind of test and leaf."""

import numpy as np
import pytest
from hypothesis import given

import dtcore
from dtcore import Forest
from dtcore.data.precision import as_written
from dtcore.models.forest.forest import _fitted
from dtcore.models.forest.packing import PackedTrees, count_slots, pack
from tests.tree import strategies


def forest_of(*trees):
    n_slots = count_slots(trees[0].columns)
    return _fitted(Forest(None, len(trees)).settings, PackedTrees([pack(tree, n_slots) for tree in trees]))


def mean_of(forest, X):
    return np.mean([tree.predict_outputs(X) for tree in forest.trees], axis=0)


@given(strategies.trees())
def test_any_tree_is_unpacked_as_it_was_and_predicts_as_it_did(tree):
    stump = tree.cut([0])
    forest, cells = forest_of(stump, tree, tree), strategies.probe_rows(tree)[1]
    assert list(forest.trees) == [stump, tree, tree]
    np.testing.assert_array_equal(forest.columns_used, tree.columns_used | stump.columns_used)
    for row in cells[:, None]:
        try:
            outputs = [own.predict_encoded(row) for own in (stump, tree, tree)]
        except dtcore.DataError:
            with pytest.raises(dtcore.DataError, match="refuses missing"):
                forest.predict_encoded(row)
            continue
        with np.errstate(all="ignore"):
            if np.isfinite(size := np.abs(outputs).sum()):
                np.testing.assert_allclose(
                    forest.predict_encoded(row), np.mean(outputs, 0), atol=1e-12 * size
                )


@pytest.mark.parametrize("n_categories", [5, 62, 63, 300])
@pytest.mark.parametrize("recipe", [None, dtcore.ID3], ids=["two_ways", "many_ways"])
def test_many_categories_and_cells_that_are_none(recipe, n_categories):
    random = np.random.default_rng(0)
    X = np.column_stack([np.arange(1500) % n_categories, random.random(1500)])
    forest = Forest(recipe, 3).fit(X, random.integers(3, size=1500), categorical=[0])
    cells = forest.encode(X)
    cells[:8, 0] = -1, 0.5, n_categories, n_categories + 1, 1e300, np.inf, np.nan, -np.inf
    expected = np.mean([tree.predict_encoded(cells) for tree in forest.trees], axis=0)
    np.testing.assert_allclose(forest.predict_encoded(cells), expected, atol=1e-12)


@pytest.mark.compiled
def test_threads_and_other_rows_change_no_bit():
    random = np.random.default_rng(0)
    X = np.where(random.random((3000, 3)) < 0.1, np.nan, random.random((3000, 3)))
    forest = Forest(dtcore.C45, 130).fit(X[:200], X[:200, 0] + random.random(200) > 1)
    alone = forest.predict_proba(X, n_jobs=1)
    np.testing.assert_array_equal(forest.predict_proba(X, n_jobs=3), alone)
    np.testing.assert_array_equal(forest.predict_proba(X[7:9]), alone[7:9])
    np.testing.assert_allclose(alone, mean_of(forest, X), atol=1e-12)
    assert (forest.predict_proba(X[:0]).shape, forest.apply(X).shape) == ((0, 2), (3000, 130))


@pytest.mark.parametrize("dtype", [np.float32, np.float16])
def test_narrow_floats_go_as_they_do_in_a_tree(dtype):
    X = np.random.default_rng(0).integers(0, 50, (600, 2)) / 10
    at_values = Forest.default_recipe().replace(numeric_split=dtcore.C45.numeric_split)
    forest = Forest(at_values, 5).fit(X, X.sum(axis=1) * 10 // 7 % 2)
    narrow = X.astype(dtype)
    np.testing.assert_allclose(forest.predict_proba(narrow), mean_of(forest, narrow), atol=1e-12)
    assert (forest.predict_proba(narrow) != forest.predict_proba(narrow.astype(float))).any()


@pytest.mark.compiled
def test_many_narrow_floats_are_written_as_numpy_writes_them():
    random = np.random.default_rng(0)
    few_digits = (random.normal(size=5000) * 10.0 ** random.integers(-3, 9, 5000)).round(3)
    few_bits = random.integers(1, 2**12, 5000) * 2.0 ** random.integers(-55, 14, 5000)
    numbers = np.concatenate([few_digits, few_bits, 2.0 ** np.arange(-60, 40), [0, np.inf, np.nan]]).astype(
        "f4"
    )
    np.testing.assert_array_equal(as_written(numbers), numbers.astype(str).astype(float))


def test_a_refused_row_is_named_by_its_place():
    forest = Forest(dtcore.ID3.replace(missing="refuse"), 2).fit([[0], [1]] * 20, [0, 1] * 20)
    with pytest.raises(dtcore.DataError, match="Row 2 "):
        forest.predict([[0], [1], [np.nan]])
