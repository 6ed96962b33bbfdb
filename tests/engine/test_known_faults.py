"""Small inputs on which other tree tools have failed, under every recipe that they apply to."""

import copy
import html
import itertools
import math
import pickle
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import dtcore
from dtcore.pictures.outline import outline
from tests.engine import laws
from tests.engine.comparing import assert_same_tree
from tests.engine.problems import problem_from
from tests.export.databases import connect

CLASSIFIERS = [dtcore.ID3, dtcore.C45, dtcore.J48, dtcore.CART]
RECIPES = [*CLASSIFIERS, dtcore.CART_REGRESSION]


def under(recipes):
    return pytest.mark.parametrize("recipe", recipes, ids=lambda recipe: recipe.name)


def two_blocks(low, high, sizes=(10, 10)):
    return {"x": [low] * sizes[0] + [high] * sizes[1]}, [0] * sizes[0] + [1] * sizes[1]


def unpruned(recipe):
    return recipe.replace(pruning=[])


def columns_tested(tree):
    return {node.test.position for node in tree.nodes() if node.test}


def drawn_text(tree):
    texts = tree.plot().findobj(lambda part: hasattr(part, "get_text"))
    return " ".join(word for text in texts for word in text.get_text().split())


def predict_by_python(tree, rows):
    module = {}
    exec(tree.to_python(), module)
    return [module["predict"](row) for row in rows]


def predictions_of_exports(tree, rows):
    yield predict_by_python(tree, rows)
    for dialect in ("sqlite", "duckdb"):
        with connect(dialect) as database:
            yield database.predict(tree, rows)


@under(RECIPES)
@pytest.mark.parametrize(("low", "high"), [(0.0, 1e-7), (2**24, 2**24 + 1)])
def test_distinct_numbers_are_not_merged(recipe, low, high):
    X, y = two_blocks(low, high)
    keeps_gap = recipe is dtcore.J48 and high - low < 1e-5
    assert recipe.fit(X, y).predict(X).tolist() == ([0] * 20 if keeps_gap else y)


@under(RECIPES)
@pytest.mark.parametrize(
    ("low", "high"),
    [(1e308, 1.7e308), (2.0**53 + 2, 2.0**53 + 4), (-math.inf, math.inf), (0.0, math.inf), (-math.inf, 0.0)],
)
def test_the_midpoint_neither_overflows_nor_rounds_up(recipe, low, high):
    X, y = two_blocks(low, high)
    tree = recipe.fit(X, y)
    assert low <= tree.root.test.cut < high
    assert tree.predict(X).tolist() == y


@under(RECIPES)
@pytest.mark.parametrize(("low", "high"), [(0.001, 0.002), (1234567.1234, 1234567.1235)])
def test_a_printed_threshold_keeps_its_digits(recipe, low, high):
    tree = recipe.fit(*two_blocks(low, high))
    assert float(re.search(r"<= ([^ :]+)", str(tree))[1]) == tree.root.test.cut


@pytest.mark.parametrize("criterion", ["squared_error", "poisson(zero_leaves=True)"])
@pytest.mark.parametrize("pruning", [[], ["cost_complexity"]])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_small_target_is_not_taken_for_constant(criterion, pruning, offset):
    recipe, X = dtcore.CART_REGRESSION.replace(criterion=criterion, pruning=pruning), [[1], [2], [3], [4]]
    y = np.array([0, 0, 1e-5, 1e-5]) + offset
    tree = recipe.fit(X, y)
    assert tree.root.test == recipe.fit(X, [0, 0, 1, 1]).root.test
    assert (tree.root.test.cut, tree.predict(X).tolist()) == (2.5, y.tolist())


@under(RECIPES)
def test_skipping_cuts_does_not_depend_on_the_order_of_tied_rows(recipe):
    x, y = np.array([1, 1, 2, 2, 2, 2, 3, 3, 3, 3]), np.array([0, 0, 0, 0, 0, 1, 1, 1, 1, 1])
    for seed in range(20):
        order = np.random.default_rng(seed).permutation(10)
        assert 2 <= unpruned(recipe).fit(x[order, None], y[order]).root.test.cut < 3


@under(RECIPES)
def test_when_the_best_split_is_too_small_the_next_is_made(recipe):
    X, y = {"a": ["p"] + ["q"] * 9, "b": ["p"] * 5 + ["q"] * 5}, [1] + [0] * 9
    assert unpruned(recipe).replace(stopping=[]).fit(X, y).root.test.column.name == "a"
    assert unpruned(recipe).replace(stopping=["min_branch(2)"]).fit(X, y).root.test.column.name == "b"
    cuts = unpruned(recipe).replace(stopping=["min_branch(2)"]).fit({"x": [0] + [1] * 4 + [2] * 5}, y)
    assert [child.weight for child in cuts.root.children] == [5, 5]


@under(RECIPES)
@pytest.mark.parametrize("sign", [1, -1])
def test_ties_go_to_the_earlier_column(recipe, sign):
    random = np.random.default_rng(0)
    x, weights = random.integers(0, 9, 60), random.choice([0.1, 0.7, 1.3, 2.9], 60)
    X, y = np.column_stack([x, sign * x]), (x + random.integers(0, 4, 60) > 5).astype(int)
    for order in (random.permutation(60) for _ in range(10)):
        tree = unpruned(recipe).fit(X[order], y[order], sample_weight=weights[order])
        assert columns_tested(tree) == {0}


@under(CLASSIFIERS)
def test_the_sign_of_a_criterion_does_not_matter(recipe):
    @dtcore.criterion
    def right(counts, *, constant=0.0):
        return counts.max(axis=2).sum(axis=1) / counts.sum(axis=(1, 2)) + constant

    random = np.random.default_rng(0)
    X, y = random.integers(0, 6, (60, 3)), random.integers(0, 2, 60)
    recipe = unpruned(recipe).replace(stopping=[])
    first, *others = (recipe.replace(criterion=right.replace(constant=c)).fit(X, y) for c in (0, -0.7, -9))
    assert first.n_leaves > 10
    assert others == [first, first]
    assert recipe.replace(criterion=right.replace(constant=-9)).add("min_gain").fit(X, y).n_nodes == 1


@under(RECIPES)
@pytest.mark.parametrize("categorical", [None, "all"])
def test_growth_ends_and_solves_xor(recipe, categorical):
    X = [[7, a, b] for a, b in itertools.product([0, 1], repeat=2)] * 5
    y = [a ^ b for _, a, b in X]
    criterion = "information_gain" if recipe in (dtcore.C45, dtcore.J48) else recipe.criterion
    tree = unpruned(recipe).replace(criterion=criterion, stopping=[]).fit(X, y, categorical=categorical)
    assert tree.predict(X).tolist() == y
    assert columns_tested(tree) == {1, 2}


@under(RECIPES)
def test_a_branch_with_no_rows_gives_its_nodes_distribution(recipe):
    X = [["left", "x"]] * 12 + [["left", "y"]] * 4 + [["right", b] for b in "xyz" * 20]
    tree = recipe.fit(X, [0] * 12 + [1] * 4 + [5] * 60)
    expected = [0.25] if recipe.is_regression else [0.75, 0.25, 0]
    assert tree.predict_encoded(tree.encode([["left", "z"]]))[0].tolist() == expected


@pytest.mark.compiled
@under([dtcore.ID3, dtcore.CART, dtcore.CART_REGRESSION])
def test_depth_overflows_no_stack(recipe, tmp_path):
    X, y = np.arange(3000)[:, None], np.arange(3000) % 2
    tree = unpruned(recipe).fit(X, y)
    assert tree.depth == 2999
    assert (tree.predict(X) == y).all()
    assert len(str(tree).splitlines()) >= 2 * 2999
    tree.save(tmp_path / "deep.json")
    assert (
        copy.deepcopy(tree) == pickle.loads(pickle.dumps(tree)) == dtcore.load(tmp_path / "deep.json") == tree
    )


@under(RECIPES)
def test_no_option_is_silently_ignored(recipe):
    X, y = np.arange(90)[:, None], np.arange(90) // 30
    assert (recipe.fit(X, y).depth, recipe.add("max_depth(1)").fit(X, y).depth) == (2, 1)
    with pytest.raises(dtcore.RecipeError, match="max_depth"):
        recipe.add("max_dept(1)")
    with pytest.raises(dtcore.RecipeError, match="'depth'"):
        recipe.add("max_depth(dept=1)")
    with pytest.raises(dtcore.RecipeError, match="'pruning'"):
        recipe.replace(prunning=[])


@under(RECIPES)
@pytest.mark.parametrize("incomplete", [0, 1])
@pytest.mark.parametrize("kind", ["numeric", "categorical"])
def test_no_state_leaks_between_columns(recipe, incomplete, kind):
    problem = problem_from(3, 120, [kind, kind], noise=0.1)
    for at, row in list(enumerate(problem.rows))[::4]:
        values = [None if column == incomplete else value for column, value in enumerate(row.values)]
        problem.rows[at] = row._replace(values=tuple(values))
    laws.statistics_equal_a_recount(unpruned(recipe), problem, None)


@under(RECIPES)
def test_rows_with_missing_values_do_not_vanish(recipe):
    tree = unpruned(recipe).fit({"x": [0] * 5 + [1] * 3 + [None] * 2}, [0] * 5 + [1] * 4 + [0])
    assert sum(child.weight for child in tree.root.children) == pytest.approx(10)


@under(RECIPES)
def test_an_unseen_value_is_a_missing_one(recipe):
    tree = recipe.fit(*two_blocks("a", "b", (10, 6)))
    unseen, missing = tree.predict_encoded(tree.encode({"x": ["z", None]})).tolist()
    shared = recipe in (dtcore.C45, dtcore.J48)
    assert unseen == missing == ([0.625, 0.375] if shared else [0] if recipe.is_regression else [1, 0])


@under(RECIPES)
def test_size_limits_count_weight(recipe):
    """A weighted row is held out whole, so CART is given its alpha."""
    X, y, weights = np.array([[1], [1], [2], [2]]), np.array([0, 1, 0, 1]), [100, 900, 800, 200]
    if recipe in (dtcore.CART, dtcore.CART_REGRESSION):
        recipe = recipe.replace(pruning=["cost_complexity(0.01)"])
    tree = recipe.add("min_split(500)", "min_branch(500)").fit(
        X, y, sample_weight=weights, weights_are="counts"
    )
    assert tree.n_leaves == 2
    assert_same_tree(tree, recipe.fit(X.repeat(weights, axis=0), y.repeat(weights)))


@under(RECIPES)
def test_normalised_weights_give_the_unweighted_tree(recipe):
    X, y = two_blocks(0, 1)
    tree = recipe.fit(X, y, sample_weight=[0.05] * 20)
    assert tree.n_leaves == 2
    assert tree == recipe.fit(X, y)


@under(RECIPES)
def test_punctuation_survives_every_round_trip(recipe, tmp_path):
    values, y = ["a,a", "it's", 'x"y', "a & b", "$5", "<b>"], [0, 1, 0, 1, 1, 0]
    tree, plain = (
        recipe.fit(pd.DataFrame({name: pd.Categorical(own * 8, own)}), y * 8)
        for name, own in [("Sepal Length", values), ("x", list("abcdef"))]
    )
    assert_same_tree(tree, plain)
    tree.save(tmp_path / "tree.json")
    assert dtcore.load(tmp_path / "tree.json") == tree
    assert list(predictions_of_exports(tree, [{"Sepal Length": value} for value in values])) == [y] * 3
    for shown in (str(tree), str(tree.rules()), drawn_text(tree), html.unescape(tree.to_dot())):
        assert all(word in shown.replace("\\", "") for word in ["Sepal Length", *values]), shown
    assert "<b>" not in tree.to_html()


@under(RECIPES)
def test_columns_are_matched_by_name(recipe):
    X, y = pd.DataFrame({"a": [0] * 10 + [1] * 10, "b": [1, 0] * 10}), [0] * 10 + [1] * 10
    tree = recipe.fit(X, y)
    assert tree.predict(X[["b", "a"]]).tolist() == tree.predict(X.assign(c=5)[["c", "b", "a"]]).tolist() == y
    with pytest.raises(dtcore.DataError, match="'a'"):
        tree.predict(X[["b"]])


@under([dtcore.C45, dtcore.J48])
def test_exports_follow_fractional_descent(recipe):
    tree = recipe.fit({"x": [0.0] * 40 + [1.0] * 60}, ["A"] * 67 + ["B"] * 33)
    assert [(child.share, child.label) for child in tree.root.children] == [(0.4, "A"), (0.6, "B")]
    assert tree.predict({"x": [None]}).tolist() == ["A"]
    assert list(predictions_of_exports(tree, [{"x": None}])) == [["A"]] * 3


@under(RECIPES)
def test_a_picture_marks_the_predicted_path_at_a_threshold(recipe):
    tree = recipe.fit(*two_blocks(1.0, 2.0))
    row = {"x": tree.root.test.cut}
    marked = [card.part.nodes[0].index for card in outline(tree, row=row).cards if card.reach]
    assert marked == [0, tree.apply([row])[0]] == [0, 1]


@under([dtcore.CART, dtcore.CART_REGRESSION])
def test_a_picture_shows_every_value_of_a_group(recipe):
    values = ["north", "south", "east", "west", "up", "down"]
    tree = recipe.fit({"x": values * 8}, [0, 0, 0, 0, 1, 1] * 8)
    assert tree.n_leaves == 2
    for picture in (drawn_text(tree), tree.to_dot(), tree.to_html()):
        assert all(value in picture for value in values)


def test_a_tree_saved_in_the_first_format_still_predicts():
    tree = dtcore.load(Path(__file__).parents[1] / "tree/fixtures/format-1-numbers.json")
    assert tree.predict([[0.0], [None]]).tolist() == [1.5, 1e9]


def test_cross_validated_pruning_does_not_depend_on_the_targets_unit():
    random = np.random.default_rng(0)
    X = random.normal(size=(150, 3))
    y = X[:, 0] + random.normal(size=150)
    leaves = [
        dtcore.CART_REGRESSION.fit(X, target).apply(X).tolist() for target in (y, y * 1e-5, y * 7 + 1e3)
    ]
    assert leaves[0] == leaves[1] == leaves[2]
