import datetime
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.data.table import Column
from dtcore.export import wording
from tests.tree.by_hand import Ask, build, by_value, cut, fork, leaf, weather
from tests.tree.strategies import trees

X = Column("x", "numeric")
COLOUR = Column("c", "categorical", ("red", "a,b", "blue", ""))


def stump(column, ask, *more, **options):
    return build(fork(ask, leaf(3, 1), leaf(0, 4), *more, **options), [column, Column("z", "numeric")])


def test_it_prints_as_c45_does():
    assert str(weather().with_empty_branches()).splitlines() == [
        "outlook = sunny",
        "|   humidity <= 75: yes (2.0)",
        "|   humidity > 75: no (3.0)",
        "outlook = foggy: yes (0.0)",
        "outlook = overcast: yes (4.0)",
        "outlook = rainy",
        "|   windy = False: yes (3.0)",
        "|   windy = True: no (2.0)",
        "",
        "A row with a missing value is shared among the branches by their weight.",
    ]
    assert str(weather().cut([0])) == "yes (14.0/5.0), 64.3% yes"


@pytest.mark.parametrize(
    ("tree", "branches"),
    [
        (stump(X, cut(0, 0.1 + 0.2)), ["x <= 0.30000000000000004", "x > 0.30000000000000004"]),
        (stump(X, cut(0, 1), shares=[0, 1]), ["x <= 1", "x > 1 (or missing)"]),
        (stump(X, cut(0, 1), shares=[0.2, 0.8]), ["x <= 1 (or 20% of missing)", "x > 1 (or 80% of missing)"]),
        (stump(X, cut(0, 1), leaf(1, 0), shares=[0, 0, 1]), ["x <= 1", "x > 1", "x is missing"]),
        (stump(X, cut(0, math.inf), shares=[0, 1]), ["x is known", "x is missing"]),
        (stump(Column("size", "ordinal", tuple("SML")), cut(0, 1.5)), ["size <= M", "size > M"]),
        (stump(Column("d", "numeric", time="date"), cut(0, 129600.0)), ["d <= 1970-01-02", "d > 1970-01-02"]),
        (stump(COLOUR, Ask(0, listed={0: 0, 1: 0, 3: 1})), ['c in {red, "a,b"}', 'c = ""']),
        (stump(COLOUR, Ask(0, listed={2: 0}, otherwise=1)), ["c = blue", "c != blue"]),
    ],
)
def test_each_kind_of_branch(tree, branches):
    assert [wording.branch_text(child) for child in tree.root.children] == branches


def test_refusal_and_surrogates_are_stated():
    assert str(stump(X, cut(0, 1), shares=[0, 0])).endswith("A row with a missing value is refused.")
    tree = stump(X, cut(0, 1), shares=[0, 1], surrogates=[cut(1, 7, 1, 0)])
    assert "surrogate tests" in str(tree)
    assert tree.to_text(surrogates=True).startswith("x <= 1 [surrogates: z > 7]: no (4.0/1.0), 25% yes\n")


@given(trees())
def test_a_branch_is_one_line_whatever_its_text(tree):
    lines = tree.to_text(surrogates=True).split("\n\n")[0].splitlines()
    assert len(lines) == max(tree.n_nodes - 1, 1)
    assert all(line.isprintable() for line in lines)


def test_control_characters_show_and_other_scripts_stay():
    assert wording.visible("色泽\u3000a\n\x1b[0m\u202e") == "色泽\u3000a\\n\\x1b[0m\\u202e"


@given(st.floats(allow_nan=False))
def test_a_printed_threshold_is_the_stored_one(number):
    assert float(wording.number_text(number)) == number


@given(st.floats(-6e10, 2.5e11))
def test_a_printed_time_is_the_last_that_goes_below(seconds):
    tree = stump(Column("t", "numeric", time="datetime"), cut(0, seconds))
    last = tree.root.test.threshold
    assert tree.apply([[last, 0], [last + datetime.timedelta(microseconds=1), 0]]).tolist() == [1, 2]


def test_regression_leaves_keep_the_digits_that_tell_them_apart():
    root = fork(cut(0, 1), leaf(1, mean=1e9 + 1 / 3), leaf(1, mean=1 / 3), shares=[1, 0])
    assert (
        str(build(root, [X], Column("y", "numeric")))
        == "x <= 1 (or missing): 1000000000.3333 (1.0)\nx > 1: 0.333333 (1.0)"
    )


def test_the_nested_dict_keeps_types():
    below = {"sunny": {"humidity": {"<= 75": "yes", "> 75": "no"}}, "overcast": "yes"}
    assert weather().to_dict() == {"outlook": below | {"rainy": {"windy": {False: "yes", True: "no"}}}}
    assert weather().cut([0]).to_dict() == "yes"
    grouped = stump(COLOUR, Ask(0, listed={0: 0, 2: 0, 3: 1}), leaf(1, 0), shares=[0, 0, 1])
    assert grouped.to_dict() == {"c": {("red", "blue"): "no", "": "yes", None: "no"}}
    assert list(stump(Column("n", "categorical", (0, 1)), by_value(0, 0, 1)).to_dict()["n"]) == [0, 1]


@pytest.mark.parametrize("mean", [2345678, -2345678, 99999999, 123456789012345])
def test_whole_digits_are_never_rounded(mean):
    root = fork(cut(0, 1), leaf(1234567890123, mean=mean + 0.25), leaf(1, mean=1.0))
    tree = build(root, [X], Column("y", "numeric"))
    tree.structure.moments.base[:, 1] = float(mean) ** 2
    for form in (tree, tree.rules(), tree.explain([0]), tree.to_dot(), tree.to_html()):
        assert str(mean) in str(form)
        assert "1234567890123" in str(form).replace(",", "")
    assert f'"spread":"{abs(mean)}"' in tree.to_html()
