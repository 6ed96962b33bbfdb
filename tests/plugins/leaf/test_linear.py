"""Linear leaves, and the other parts of M5."""

import numpy as np
import pandas as pd
import pytest

import dtcore
from tests.export.databases import connect
from tests.export.test_python import exported

RANDOM = np.random.default_rng(0)
X = RANDOM.random((600, 4))
BENT = np.where(X[:, 0] > 0.5, 20 - 3 * X[:, 1], 2 * X[:, 2])
NOISY = BENT + RANDOM.normal(0, 0.2, 600)
MIXED = pd.DataFrame(np.where(RANDOM.random(X.shape) < 0.1, np.nan, X), columns=list("abcd")).assign(
    colour=RANDOM.choice(["red", "green", "blue", None], 600)
)
TINTED = NOISY + 2 * (MIXED.colour == "red").to_numpy()
UNSMOOTHED = dtcore.M5.replace(leaf="linear(smoothing=0)")


def slopes(node):
    return {term.column.name: term.weight for term in node.leaf.terms}


def test_a_plane_is_one_exact_leaf():
    tree = dtcore.M5.fit(X, 1 + 2 * X[:, 0] - 3 * X[:, 3])
    assert (tree.n_leaves, tree.root.leaf.intercept) == (1, pytest.approx(1))
    assert slopes(tree.root) == pytest.approx({"x0": 2, "x3": -3})


def test_two_planes_are_two_leaves():
    tree = UNSMOOTHED.fit(X, BENT)
    assert [slopes(node) for node in tree.root.children] == [
        pytest.approx({"x2": 2}),
        pytest.approx({"x1": -3}),
    ]
    assert tree.n_leaves == 2


@pytest.mark.parametrize("pruner", ["compensated", "cost_complexity(se=1)", "reduced_error"])
def test_pruners_judge_the_equations(pruner):
    """Constant leaves need dozens of steps for these slopes."""
    tree = UNSMOOTHED.replace(pruning=[pruner], stopping=["min_branch(20)"]).fit(X, 10 * BENT + NOISY)
    assert 2 <= tree.n_leaves <= 5
    assert abs(tree.predict(X) - 11 * BENT).mean() < 0.1


def test_a_node_s_model_is_weighted_least_squares():
    weights, y = RANDOM.integers(1, 5, 600) * 1e7, X @ [1, 2, 3, 4] + NOISY
    tree = UNSMOOTHED.fit(X, y, sample_weight=weights, weights_are="counts", max_depth=0)
    roots = np.sqrt(weights)
    expected = np.linalg.lstsq(np.column_stack([np.ones(600), X]) * roots[:, None], y * roots)[0]
    assert [tree.root.leaf.intercept, *slopes(tree.root).values()] == pytest.approx(expected)


def test_smoothing_follows_the_path_to_the_root():
    rough, smooth = (
        dtcore.M5.replace(leaf=f"linear({k}, reach=1e6)", pruning=[]).fit(X, NOISY, max_depth=3)
        for k in (0, 15)
    )
    for row, end, found in zip(X[:40], rough.apply(X), smooth.predict(X), strict=False):
        node = rough.node(end)
        predicted = node.leaf.at(row)
        while node.parent is not None:
            predicted = (node.weight * predicted + 15 * node.parent.leaf.at(row)) / (node.weight + 15)
            node = node.parent
        assert found == pytest.approx(predicted)


def test_a_category_that_the_path_settles_is_no_term():
    is_red = np.arange(600) % 2 == 0
    table = {"x": X[:, 0], "colour": np.where(is_red, "red", "blue")}
    tree = dtcore.M5.fit(table, np.where(is_red, 10 + 5 * X[:, 0], -X[:, 0]))
    assert [set(slopes(node)) for node in (tree.root, *tree.root.children)] == [{"x", "colour"}, {"x"}, {"x"}]


def test_the_pruner_keeps_a_test_only_if_it_pays_for_its_parameters():
    """The errors are 8 * gap / 2 with 1 parameter, against 8 with 3: (8 + 2) / 7 and (8 + 6) / 5 times as many."""
    recipe, break_even = dtcore.M5.replace(leaf="mean"), 2 * (14 / 5) / (10 / 7)
    for gap, n_leaves in ((break_even - 0.01, 1), (break_even + 0.01, 2)):
        y = np.tile([-1, 1], 4) + gap * (np.arange(8) >= 4)
        assert recipe.fit(np.arange(8)[:, None], y).n_leaves == n_leaves


def test_the_criterion_and_the_rule_go_by_standard_deviations():
    x, y = np.arange(12)[:, None], np.array([0, 0.1, 0, 0.1, 0, 0.1, -9, 9, -9, 9, -9, 9])
    falls = [y.std() - (cut * y[:cut].std() + (12 - cut) * y[cut:].std()) / 12 for cut in range(1, 12)]
    tree = dtcore.M5.replace(leaf="mean", pruning=[], stopping=["min_spread"]).fit(x, y)
    assert tree.root.test.cut == np.argmax(falls) + 0.5 == 5.5
    assert [node.is_leaf for node in tree.root.children] == [True, False]


def test_copies_of_a_column_change_nothing():
    copied = np.column_stack([X, X[:, 1], 1 - X[:, 2], X[:, 1] + 1e-9 * X[:, 3], np.ones(600)])
    plain, tree = (UNSMOOTHED.fit(table, NOISY, max_depth=1) for table in (X, copied))
    np.testing.assert_allclose(tree.predict(copied), plain.predict(X), atol=1e-6)
    assert abs(tree.slopes.terms["weight"]).max() < 100


@pytest.mark.parametrize(("unit", "offset", "y_unit"), [(1e200, 0, 1e-100), (1e-200, 0, 1e100), (1, 1e9, 1)])
def test_units_change_nothing(unit, offset, y_unit):
    moved = X * unit + offset
    found = dtcore.M5.fit(moved, NOISY * y_unit).predict(moved) / y_unit
    np.testing.assert_allclose(found, dtcore.M5.fit(X, NOISY).predict(X), atol=1e-4)


def test_no_cell_gives_a_wild_prediction():
    table = X.copy()
    table[:2, 3] = np.inf, -1.7e308
    rows = RANDOM.choice([-np.inf, -1e300, -50, 0.3, 1e6, np.inf, np.nan], (500, 4))
    predicted = dtcore.M5.fit(table, NOISY).predict(rows)
    assert NOISY.min() - 3 < predicted.min() < predicted.max() < NOISY.max() + 3


def test_a_line_is_followed_a_little_way_past_its_rows():
    tree = dtcore.M5.fit({"x": range(101)}, [2.0 * x for x in range(101)])
    assert tree.predict({"x": [110, 1000, -1000, None]}) == pytest.approx([220, 250, -50, 100])


@pytest.mark.parametrize("missing", ["best_branch", "fractional", "surrogate", "own_branch"])
def test_categories_and_gaps_are_saved_and_exported(missing, tmp_path):
    tree = dtcore.M5.replace(missing=missing).fit(MIXED, TINTED)
    assert "(colour = red)" in str(tree)
    assert np.median(abs(tree.predict(MIXED) - TINTED)) < TINTED.std() / 6
    tree.save(tmp_path / "tree.json")
    assert dtcore.load(tmp_path / "tree.json") == tree

    far = MIXED[:40].assign(b=MIXED.b * 9 - 4)
    rows = far.astype(object).where(far.notna(), None).to_dict("records")
    assert list(map(exported(tree)["predict"], rows)) == pytest.approx(tree.predict(far))
    with connect("sqlite") as database:
        assert database.predict(tree, rows) == pytest.approx(tree.predict(far))


@pytest.mark.parametrize(
    ("recipe", "y"),
    [
        (dtcore.M5.replace(criterion="absolute_error"), NOISY),
        (dtcore.M5.replace(criterion="squared_error"), X[:, :2]),
        (dtcore.M5.add("monotonic({'x0': 1})"), NOISY),
    ],
)
def test_what_least_squares_cannot_serve_is_refused(recipe, y):
    with pytest.raises(dtcore.RecipeError, match="linear leaves"):
        recipe.fit(X, y)
