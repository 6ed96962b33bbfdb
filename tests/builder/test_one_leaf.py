import re

import pytest

import dtcore

X = {"a": [1, 2, 3, 4, 5, 6, 7, 8], "b": list("pqpqpqpq")}
Y = list("nnnnnnyn")


@pytest.mark.parametrize(
    ("recipe", "X", "y", "why"),
    [
        (dtcore.C45, X, ["n"] * 8, "every row has the same target"),
        (dtcore.CART_REGRESSION, X, [1.5] * 8, "every row has the same target"),
        (dtcore.ID3, {"a": [1, None] * 4, "b": ["p"] * 8}, Y, "no column has two different values"),
        (dtcore.ID3, {"id": [f"P{n}" for n in range(40)]}, Y * 5, "every column was left out"),
        (dtcore.ID3.add("min_split(9)"), X, Y, r"min_split\(.*9\) stopped it at the root"),
        (dtcore.ID3.add("max_leaves(1)"), X, Y, r"max_leaves\(n=1\) allows no more"),
        (
            dtcore.ID3.replace(stopping=["min_gain(0.9)"]),
            X,
            Y,
            r"criterion information_gain and passed min_gain\(",
        ),
        (dtcore.ID3.add("error_based"), X, Y, "error_based cut 3 leaves down to one"),
    ],
)
def test_a_lone_leaf_says_why(recipe, X, y, why, tmp_path):
    tree = recipe.fit(X, y)
    assert re.search(f"^The tree is one leaf: .*{why}", tree.why_one_leaf)
    assert tree.why_one_leaf in str(tree) and "The tree is one leaf" in tree.to_dot()
    tree.save(tmp_path / "tree.json")
    assert str(dtcore.load(tmp_path / "tree.json")) == str(tree)


def test_each_pruner_that_cut_is_named():
    tree = dtcore.ID3.add("cost_complexity(0.03)", "cost_complexity(1)").fit(dtcore.read_table("lenses"), -1)
    assert tree.why_one_leaf == (
        "The tree is one leaf: cost_complexity(alpha=0.03) cut 9 leaves down to 4, "
        "and cost_complexity(alpha=1) cut 4 leaves down to one."
    )


def test_other_trees_say_nothing():
    tree = dtcore.ID3.fit(X, Y)
    assert tree.why_one_leaf == tree.cut([0]).why_one_leaf == ""
