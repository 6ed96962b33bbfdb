"""The tests that users type, against pandas on the same words."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import dtcore
from dtcore.export.wording import branch_text, condition_text


def branches(editor):
    return [branch_text(child).removesuffix(" (or missing)") for child in editor.tree.root.children]


@pytest.mark.parametrize(
    ("test", "queries"),
    [
        ("age <= 40", ["age <= 40", "age > 40"]),
        ("AGE>40", ["age <= 40", "age > 40"]),
        ("age < 40", ["age < 40", "age >= 40"]),
        ("40 ≤ age", ["age < 40", "age >= 40"]),
        ("25 < age <= 40", ["age <= 25", "25 < age <= 40", "age > 40"]),
        ("age > 25 and <= 40", ["age <= 25", "25 < age <= 40", "age > 40"]),
        (
            "age <= 25 | 25 < age <= 40 | age > 60",
            ["age <= 25", "25 < age <= 40", "40 < age <= 60", "age > 60"],
        ),
        ("home = rent", ["home == 'rent'", "home in ['own', 'free', 'boat']"]),
        ("home != 'rent'", ["home == 'rent'", "home in ['own', 'free', 'boat']"]),
        ("home not in {own, boat}", ["home in ['own', 'boat']", "home in ['rent', 'free']"]),
        (["home = own", "home in [rent]"], ["home == 'own'", "home == 'rent'", "home in ['free', 'boat']"]),
        ("home = *", [f"home == '{home}'" for home in ("boat", "free", "own", "rent")]),
        ("size <= M", ["size <= 'M'", "size > 'M'"]),
        ("size < M", ["size < 'M'", "size >= 'M'"]),
        ("size = M", ["size == 'S'", "size == 'M'", "size == 'L'"]),
        ("size = L", ["size < 'L'", "size == 'L'"]),
        ("day < 2024-02-01", ["day < '2024-02-01'", "day >= '2024-02-01'"]),
        ("0.5 * age - 2*debt <= 10.01", ["0.5 * age - 2 * debt <= 10.01", "0.5 * age - 2 * debt > 10.01"]),
        ("-debt + 1e1 * noise > 0.001", ["10 * noise - debt <= 0.001", "10 * noise - debt > 0.001"]),
    ],
)
def test_each_kind_divides_the_rows_as_it_says(loans, test, queries):
    whole = loans.dropna()
    tree = dtcore.edit("c45", whole, "bad").split(0, test).tree
    expected = [[(whole.query(query)["bad"] == label).sum() for label in ("no", "yes")] for query in queries]
    assert [child.counts.tolist() for child in tree.root.children] == expected
    assert np.bincount(tree.apply(whole))[1:].tolist() == list(map(sum, expected))


@pytest.mark.parametrize("recipe", ["c45", "cart", "id3"])
@pytest.mark.parametrize(
    ("test", "node"),
    [
        ("age <= 20 (or missing)", 1),
        ("age > 65 or missing", 2),
        ("age <= 40 | age > 40 | age is missing", 3),
        ("age is missing", 2),
        ("age is known", 2),
        ("age - debt > 60 (or missing)", 2),
        ("home != boat | home = boat (or missing)", 1),
        ("home = * | home is missing", 5),
    ],
)
def test_the_user_may_say_where_missing_rows_go(loans, recipe, test, node):
    editor, gaps = dtcore.edit(recipe, loans, "bad").split(0, test), loans[loans[test.split()[0]].isna()]
    assert editor.tree.node(node).weight == (editor.tree.apply(loans) == node).sum()
    assert set(editor.tree.apply(gaps)) == {node}
    for tree in (editor.grow().tree, dtcore.edit(editor.tree, loans).tree):
        assert [child.share for child in tree.root.children] == np.eye(len(tree.root.children))[
            node - 1
        ].tolist()


@pytest.mark.parametrize("missing", ["fractional", "surrogate", "best_branch", "own_branch", "most_common"])
def test_otherwise_the_recipe_places_them_as_it_would_for_its_own_test(loans, missing):
    recipe = dtcore.CART.replace(missing=missing, pruning=[])
    stump = recipe.fit(loans, "bad", max_depth=1)
    for test in (str(stump.root.conditions[0]), "age", dtcore.edit(recipe, loans, "bad").rivals(0)[0]):
        assert dtcore.edit(recipe, loans, "bad").split(0, test).tree == stump


awkward = st.text(" ab,|{}\"'<=-+*\n()", max_size=5) | st.sampled_from(
    ["x is missing", "a in {b}", "r (or missing)", "1"]
)


@given(
    st.lists(awkward, min_size=2, max_size=2, unique_by=str.strip),
    st.lists(awkward, min_size=3, max_size=3, unique_by=str.strip),
)
@example(["", "<"], ["", "|", "x is missing"])
def test_what_a_tree_prints_can_be_typed(names, values):
    names = [f"c{name}" for name in names]
    X = {names[0]: [f"v{value}" for value in values] * 2, names[1]: [1, 1.5, 2] * 2}
    for only, y in ((0, "pqq"), (0, "pqr"), (1, "pqq")):
        recipe = dtcore.ID3 if y == "pqr" else dtcore.CART.replace(pruning=[])
        tree = recipe.fit(X, list(y) * 2, only=[only])
        editor = dtcore.edit(recipe, X, list(y) * 2).split(0, list(map(condition_text, tree.root.conditions)))
        assert editor.tree.root.conditions == tree.root.conditions


@pytest.mark.parametrize("value", [0.1, 0.7])
@pytest.mark.parametrize(("sign", "n_below"), [("<=", 2), ("<", 1)])
def test_narrow_floats_are_divided_as_they_are_written(value, sign, n_below):
    X = np.array([[0], [value], [1]], np.float32)
    tree = dtcore.edit("id3", X, list("aab")).split(0, f"x0 {sign} {value}").tree
    assert (
        tree.node(1).weight
        == (tree.apply(X) == 1).sum()
        == (tree.apply([[0], [value], [1]]) == 1).sum()
        == n_below
    )


@pytest.mark.parametrize(
    ("test", "message"),
    [
        ("", "Cannot read"),
        ("__import__('os').getcwd()", "Cannot read"),
        ("agee <= 3", "no column 'agee' to test. Did you mean 'age'"),
        ("20 < agee <= 30", "no column 'agee'"),
        ("bad = yes", "no column 'bad'"),
        ("id = P1", "'id' was left out"),
        ("age <= forty", "must hold numbers.*forty"),
        ("age <= 40 and debt > 2", "Split again"),
        ("age <=", "needs a value"),
        ("age <= nan", "needs a value"),
        ("day <= 5", "must hold dates"),
        ("age = 40", "<= or >"),
        ("home <= own", "categorical"),
        ("home = rnt", "no value 'rnt'. Did you mean 'rent'"),
        ("home in {own, rnt}", "no value 'rnt'"),
        ("home in {own", "not closed"),
        ("home in {own, rent, free, boat}", "one branch"),
        ("age <= 100", "no row would take the branch age > 100"),
        ("size <= L", "one branch"),
        ("debt is missing", "no row would take the branch debt is missing"),
        ("40 < age <= 30", "No value lies between"),
        ("age <= 40 | age > 30", "two branches"),
        ("age <= 40 | debt > 3", "one column"),
        ("age <= 40 (or missing) | age is missing", "Only one branch"),
        ("age + home <= 3", "only numeric"),
        ("age - age <= 3", "not all 0"),
        ("age + debt <= 30 | age + debt > 50", "one threshold"),
    ],
)
def test_a_bad_test_is_named_and_changes_nothing(loans, test, message):
    editor = dtcore.edit("c45", loans, "bad")
    before = editor.tree
    with pytest.raises(dtcore.DataError, match=message):
        editor.split(0, test)
    assert editor.tree is before


def test_neither_the_rules_nor_the_criterion_nor_purity_stop_a_typed_test():
    X, recipe = {"x": [1, 2, 3, 4]}, dtcore.CART_REGRESSION.replace(criterion="poisson")
    editor = (
        dtcore.edit(recipe, X, [0, 0, 5, 6], min_leaf=3, max_depth=0).split(0, "x <= 2").split(1, "x <= 1")
    )
    assert branches(editor) == ["x <= 2", "x > 2"] and editor.tree.predict(X).tolist() == [0, 0, 5.5, 5.5]
    assert editor.tree.n_leaves == 3 and not editor.rivals(1)
