import pickle

import numpy as np
import pandas as pd
import pytest

import dtcore
from tests.builder.test_services import Effect, answering

W = np.random.default_rng(1).gamma(2, 1, 400)
OPTIONS = {
    "plain": {},
    "weights": {"sample_weight": W},
    "class_weight": {"class_weight": "balanced"},
    "costs": {"costs": {"yes": 4}, "class_weight": {"no": 2}},
}


def assert_alike(one, other):
    assert one.to_text(full=True) == other.to_text(full=True)
    np.testing.assert_allclose(one.values, other.values, atol=1e-9)


@pytest.mark.parametrize("options", OPTIONS.values(), ids=OPTIONS)
@pytest.mark.parametrize("recipe", [dtcore.C45, dtcore.CART, dtcore.CHAID, dtcore.ID3.add("reduced_error")])
def test_growing_from_one_leaf_is_a_fit_and_a_saved_tree_is_taken_up_unchanged(
    loans, recipe, options, tmp_path
):
    tree = recipe.fit(loans, "bad", **options)
    assert_alike(dtcore.edit(recipe, loans, "bad", **options).grow().tree, tree)
    tree.save(tmp_path / "tree.json")
    weights = {"sample_weight": options.get("sample_weight")}
    assert_alike(dtcore.edit(dtcore.load(tmp_path / "tree.json"), loans, **weights).tree, tree)


@pytest.mark.parametrize("recipe", [dtcore.C45.replace(pruning=[], numeric_split="threshold"), dtcore.CTREE])
def test_growing_on_from_the_recipe_s_own_tests_gives_its_tree(loans, recipe):
    tree = recipe.fit(loans, "bad", max_depth=4)
    assert_alike(dtcore.edit(tree, loans).cut(1).cut(2).grow().tree, tree)


def cut_all(self, tree):
    return tree.cut([0])


@pytest.mark.parametrize(
    "pruner",
    [
        "tuned",
        "collapse",
        "error_based",
        "cost_complexity",
        "cost_complexity(1)",
        "reduced_error",
        "pessimistic",
        "max_leaves(2)",
        answering("pruning", prune=cut_all),
    ],
)
def test_no_pruner_removes_a_chosen_test(loans, pruner):
    editor = (
        dtcore.edit(dtcore.C45.replace(pruning=[pruner]), loans, "bad")
        .split(0, "noise <= 0.03")
        .split(2, "size <= S")
    )
    chosen = [editor.tree.node(node).test for node in (0, 2)]
    assert [editor.grow().tree.node(node).test for node in (0, 2)] == chosen


def test_each_leaf_is_grown_and_pruned_on_its_own_rows(loans):
    old, new = loans[:300], loans[300:]
    recipe, drop = dtcore.CART.replace(pruning=["reduced_error"], missing="most_common"), {"ignore": ["id"]}
    tree = (
        dtcore.edit(recipe, old, "bad", validation=(new, "bad"), **drop).split(0, "noise <= 0.5").grow().tree
    )
    for query in ("noise <= 0.5", "noise > 0.5"):
        own = recipe.fit(old.query(query), "bad", validation=(new.query(query), "bad"), **drop)
        assert own.n_leaves > 1
        np.testing.assert_allclose(
            tree.predict_proba(loans.query(query)), own.predict_proba(loans.query(query))
        )


def test_limits_and_the_price_of_a_leaf_count_in_the_whole_tree(loans):
    editor = (
        dtcore.edit(dtcore.CART.replace(pruning=[]), loans, "bad")
        .split(0, "noise <= 0.5")
        .split(1, "size <= S")
    )
    assert editor.grow(max_depth=3).tree.depth == 3
    assert editor.undo().grow(max_leaves=7).tree.n_leaves == 7
    assert editor.undo().grow(max_leaves=2).tree.n_leaves == 3
    assert editor.undo().grow(min_leaf=30).tree.structure.counts.sum(axis=1).min() >= 30
    for recipe in (editor.recipe.add("cost_complexity(0.004)"), editor.recipe.add("max_leaves(9)")):
        fitted = recipe.fit(loans, "bad")
        assert_alike(dtcore.edit(fitted, loans).cut(1).cut(2).grow().tree, fitted)


def test_one_branch_can_be_grown_by_another_recipe(loans):
    editor = dtcore.edit("cart", loans, "bad").split(0, "age <= 29 (or missing)").grow(2, dtcore.C45)
    tree, older = editor.tree, loans.query("age > 29")
    assert tree.node(1).is_leaf and tree.recipe["name"] == "cart, edited"
    np.testing.assert_allclose(tree.predict_proba(older), dtcore.C45.fit(older, "bad").predict_proba(older))
    assert not editor.grow("id3").tree.node(1).is_leaf
    with pytest.raises(dtcore.RecipeError, match="for regression"):
        editor.grow(recipe="cart_regression")


@pytest.mark.parametrize("leaf", ["mean", "median"])
def test_leaves_are_those_of_the_rows_and_an_empty_branch_keeps_its_test(loans, leaf):
    recipe = dtcore.CART_REGRESSION.replace(leaf=leaf)
    tree = (
        dtcore.edit(recipe, loans, "debt")
        .split(0, "noise <= 0.5")
        .split(2, "size = M")
        .split(1, "home = own")
        .tree
    )
    new = loans.query("size != 'M'").assign(debt=lambda rows: rows["debt"] * 2)
    recounted = dtcore.edit(tree, new).tree
    assert [node.test for node in recounted.nodes()] == [node.test for node in tree.nodes()]
    np.testing.assert_allclose(
        recounted.predict(new), new["debt"].groupby(recounted.apply(new)).transform(leaf)
    )
    [empty] = [node for node in recounted.nodes() if not node.weight]
    assert empty.value == pytest.approx(empty.parent.value)
    with pytest.raises(dtcore.DataError, match="No row reaches"):
        dtcore.edit(tree, new).split(empty.index, "age")
    dtcore.edit(tree, new).grow().tree.validate()


def test_new_rows_may_bring_categories_and_lack_a_class():
    tree = dtcore.ID3.fit({"c": list("aabbdd")}, list("ppqqrr"))
    editor = dtcore.edit(tree, {"other": range(4), "c": list("abzz")}, list("pqpp"))
    assert editor.tree.to_dict() == {"c": {"a": "p", "b": "q", "d": "p", "z": "p"}}
    assert editor.tree.classes == tree.classes and editor.split(0, "c = z").tree.node(1).weight == 2
    with pytest.raises(dtcore.DataError, match="no class 's'"):
        dtcore.edit(tree, {"c": list("ab")}, list("ps"))


def test_rivals_are_the_textbook_s_gains():
    table = dtcore.read_table("weather")
    editor = dtcore.edit("id3", table, "play")
    rivals = editor.rivals(0)
    assert [rival.column for rival in rivals] == ["outlook", "humidity", "windy", "temperature"]
    assert [rival.score for rival in rivals] == pytest.approx([0.247, 0.152, 0.048, 0.029], abs=5e-4)
    assert pd.DataFrame(rivals.to_rows()).shape == (4, 5) and rivals[0].weights == (5, 4, 5)
    [best] = editor.split(0, rivals[0]).rivals(1, n=1)
    assert (best.column, round(best.score, 3)) == ("humidity", 0.971)
    ratios = [rival.score for rival in dtcore.edit("c45", table, "play").rivals(0)]
    assert ratios == pytest.approx([0.156, 0.152, 0.049, 0.019], abs=5e-4)


@pytest.mark.parametrize("recipe", ["auto", "c45", "cart", "chaid", "ctree"])
def test_the_first_rival_is_the_recipe_s_choice_and_each_can_be_made(loans, recipe):
    editor = dtcore.edit(recipe, loans, "bad")
    rivals = editor.rivals(0, n=None)
    assert rivals[0].column == editor.grow(max_depth=1).tree.root.test.column.name
    for rival in rivals:
        assert editor.split(0, rival).tree.root.test.column.name == rival.column


def test_other_targets(loans):
    several = dtcore.edit("cart_regression", loans, ["debt", "noise"]).split(0, "size <= S").tree
    np.testing.assert_allclose(several.node(1).value, loans.query("size == 'S'")[["debt", "noise"]].mean())
    assert_alike(dtcore.edit(several, loans, ["noise", "debt"]).tree, several)
    recipe, arm = (
        dtcore.CART_REGRESSION.add(answering(target=lambda self, dataset: Effect(dataset))),
        np.arange(400) % 2,
    )
    editor = (
        dtcore.edit(recipe, loans, "debt", extra={"arm": arm}).split(0, "size <= S").grow("cart_regression")
    )
    assert editor.tree.node(1).value == pytest.approx(
        (loans["debt"] * (4 * arm - 2))[loans["size"] == "S"].mean()
    )
    with pytest.raises(dtcore.RecipeError, match="give one as recipe="):
        dtcore.edit(editor.tree, loans)


def test_a_monotonic_tree_stays_so(loans):
    editor = dtcore.edit(dtcore.CART.add("monotonic({'age': 1})"), loans, "bad").split(0, "age <= 29").grow()
    rows = pd.concat([loans[:50].assign(age=age) for age in range(18, 70)])
    assert (np.diff(editor.tree.predict_proba(rows)[:, 1].reshape(-1, 50), axis=0) >= -1e-12).all()
    with pytest.raises(dtcore.DataError, match="does not allow"):
        editor.split(0, "age + debt <= 40")


def test_cut_undo_and_display(loans):
    editor = dtcore.edit("c45", loans, "bad")
    leaf, stump = editor.tree, editor.split(0, "age <= 40").tree
    grown = editor.grow().tree
    assert editor.cut(grown.node(1)).cut(2).tree == stump
    assert "#2 age > 40" in repr(pickle.loads(pickle.dumps(editor))) and "#2" in editor._repr_html_()
    assert editor.undo().undo().tree is grown and editor.undo().undo().tree is leaf
    for wrong, message in [
        (editor.undo, "no step"),
        (lambda: editor.cut(1), "no node 1"),
        (lambda: editor.cut(grown.root), "earlier step"),
    ]:
        with pytest.raises(dtcore.DataError, match=message):
            wrong()
    with pytest.raises(dtcore.DataError, match="no option 'sample_weights'"):
        dtcore.edit("c45", loans, "bad", sample_weights=W)
    with pytest.raises(dtcore.DataError, match="has the column 'age'"):
        dtcore.edit(grown, loans, ignore=["age"])


@pytest.mark.parametrize("recipe", [dtcore.AUTO, dtcore.AUTO_REGRESSION])
def test_a_tuned_smoothing_is_kept(loans, recipe, tmp_path):
    y = loans["bad"] if recipe is dtcore.AUTO else (loans["bad"] == "yes") + loans["debt"] / 10
    X = loans.drop(columns="bad")
    tree = recipe.fit(X, y)
    assert tree.notes["tuning"].strength != 2 and tree.n_leaves > 2
    assert_alike(dtcore.edit(recipe, X, y).grow().tree, tree)
    tree.save(tmp_path / "tree.json")
    assert_alike(dtcore.edit(dtcore.load(tmp_path / "tree.json"), X, y).tree, tree)
    edited, ends = (
        dtcore.edit(tree, X, y).split(tree.n_nodes - 1, "noise <= 0.5").grow(tree.n_nodes - 1).tree,
        tree.apply(X),
    )
    others = X[ends != tree.n_nodes - 1]
    np.testing.assert_allclose(edited.predict_outputs(others), tree.predict_outputs(others))
