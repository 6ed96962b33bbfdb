"""Several numeric targets at once, some of whose cells may be missing."""

import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings

import dtcore
from dtcore.cli import main
from dtcore.sklearn import TreeRegressor
from tests.engine.problems import frame, problems
from tests.plugins.criterion.test_absolute_error import distances

RANDOM = np.random.default_rng(0)
X = pd.DataFrame({"x": RANDOM.random(400), "z": RANDOM.random(400), "c": RANDOM.choice(list("abcd"), 400)})
TRUTH = pd.DataFrame({"u": 4.0 * (X.x > 0.5), "v": 3.0 * X.c.isin(["a", "c"])})
NOISY = TRUTH + RANDOM.normal(0, 0.3, TRUTH.shape)
HOLED = NOISY.mask(RANDOM.random(TRUTH.shape) < 0.4)


def squares(y, weights):
    y, weights = y[y == y], weights[y == y]
    return weights @ (y - np.average(y, weights=weights)) ** 2 if len(y) else 0.0


LOSSES = {"squared_error": squares, "absolute_error": distances}


def two_way_tests(cells, columns):
    for own, column in zip(cells.T, columns, strict=True):
        values = np.unique(own)
        if column.kind == "categorical":
            groups = (itertools.combinations(values[1:], size) for size in range(1, len(values)))
            yield from (np.isin(own, group) for group in itertools.chain(*groups))
        else:
            yield from (own <= value for value in values[:-1])


@pytest.mark.parametrize("criterion", LOSSES)
@settings(max_examples=settings().max_examples // 2)
@given(problems(missing=[0.0], sizes=(9, 6), weights=["none", "fractional"]))
def test_the_best_test_saves_the_most_on_the_known_cells(criterion, problem):
    random, weights = np.random.default_rng(problem.n_classes), np.array([row.weight for row in problem.rows])
    Y = random.normal(size=(len(weights), 3))
    Y[1:, 1:][random.random(Y[1:, 1:].shape) < 0.2 * (problem.n_classes - 2)] = np.nan
    recipe = dtcore.CART_REGRESSION.replace(criterion=criterion, stopping=["max_depth(1)"], pruning=[])
    tree = recipe.fit(frame(problem), Y, sample_weight=weights, weights_are="relative")

    def loss(mask):
        return sum(LOSSES[criterion](y[side], weights[side]) for side in (mask, ~mask) for y in Y.T)

    errors = np.nansum(abs(tree.predict(frame(problem)) - Y) ** (1 + (criterion == "squared_error")), axis=1)
    tests = [np.ones(len(Y), bool), *two_way_tests(tree.encode(frame(problem)), tree.columns)]
    if max(len(column.categories) for column in tree.columns) <= 6:
        assert weights @ errors == pytest.approx(min(map(loss, tests)))


@pytest.mark.parametrize("Y", [NOISY, HOLED], ids=["whole", "holed"])
@pytest.mark.parametrize(
    "slots",
    [
        {"pruning": ["cost_complexity(se=1)"]},
        {"pruning": ["cost_complexity(0.03, cost='impurity')"], "leaf": "shrinkage(1)"},
        {"pruning": ["max_leaves(4)"], "leaf": "median", "extras": ["trace"]},
        {"pruning": ["reduced_error", "max_leaves(4)"], "missing": "fractional"},
        {"criterion": "absolute_error", "pruning": ["cost_complexity(se=1)"]},
        {"criterion": "gain_ratio(squared_error)", "pruning": ["cost_complexity(0.03)"]},
    ],
    ids=str,
)
def test_every_part_finds_both_steps(slots, Y):
    tree = dtcore.CART_REGRESSION.replace(**slots).fit(X, Y, min_leaf=10)
    assert (tree.n_leaves, tree.outputs, tree.root.weight) == (4, ("u", "v"), Y.notna().any(axis=1).sum())
    assert abs(tree.predict(X) - TRUTH).mean(axis=None) < 0.12


@pytest.mark.parametrize("leaf", ["mean", "median"])
def test_a_leaf_with_no_value_of_a_target_has_its_parent_s(leaf, tmp_path):
    table = {"x": [0, 0, 1, 1], "u": [1, 1, 9, 9], "v": [2, 4, None, None]}
    tree = dtcore.CART_REGRESSION.replace(pruning=[], leaf=leaf).fit(table, ["u", "v"])
    tree.save(tmp_path / "tree.json")
    assert dtcore.load(tmp_path / "tree.json").predict({"x": [0, 1]}).tolist() == [[1, 3], [9, 3]]


def test_validation_rows_may_have_gaps_and_name_their_targets():
    recipe, rows = dtcore.CART_REGRESSION.replace(pruning=["reduced_error"]), X.join(TRUTH.mask(HOLED.isna()))
    named, given = (recipe.fit(X, NOISY, validation=(rows, y)) for y in (["u", "v"], rows[["u", "v"]]))
    assert named == given
    assert named.n_leaves == 4


def test_the_default_recipe_takes_them():
    assert abs(dtcore.fit(X, HOLED).predict(X) - TRUTH).mean(axis=None) < 0.12


def test_the_command_line_takes_target_again(tmp_path, capsys):
    X.join(HOLED).to_csv(path := tmp_path / "both.csv", index=False)
    assert not main(["fit", str(path), "--target", "u", "--target", "v", "--max-leaves", "4", "--folds", "2"])
    printed = capsys.readouterr().out
    assert printed.count(", v = ") == 4 and "nan" not in printed


def test_the_estimator_takes_them():
    model = TreeRegressor("cart_regression", max_leaves=4).fit(X, NOISY.to_numpy())
    assert (model.n_outputs_, model.predict(X).shape, model.score(X, TRUTH) > 0.95) == (2, (400, 2), True)
    tags = [TreeRegressor(criterion=one).__sklearn_tags__().target_tags for one in (*LOSSES, "poisson")]
    assert [one.multi_output for one in tags] == [True, True, False]


@pytest.mark.parametrize(
    ("recipe", "Y", "message"),
    [
        (dtcore.CART_REGRESSION.add("significance"), NOISY, "significance tests one target"),
        (dtcore.CART_REGRESSION, NOISY.assign(v=np.nan), "'v' is missing in all rows"),
        (dtcore.CART_REGRESSION, HOLED.assign(v=HOLED.v / 0), "'v' holds infinite"),
    ],
)
def test_what_has_no_meaning_is_refused(recipe, Y, message):
    with pytest.raises(dtcore.DtcoreError, match=message):
        recipe.fit(X, Y)
