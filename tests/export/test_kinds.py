"""The words and the exports for the tests and leaves that are more than a cut, a list or one constant."""

import sqlite3

import attrs
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import dtcore
from dtcore.cli import main
from dtcore.data.table import Column
from dtcore.errors import DataError, ExportError
from dtcore.export import wording
from dtcore.export.sql.writer import Writer
from dtcore.kernels.records import NONE
from dtcore.pictures.outline import outline
from dtcore.tree import Test
from tests.export.databases import assert_equals_predict, assert_same_predictions
from tests.export.test_python import exported
from tests.export.test_sql import probes
from tests.tree.by_hand import (
    NUMBER,
    PEOPLE,
    build,
    curves,
    cut,
    every_test,
    fork,
    intervals,
    leaf,
    linear,
    linear_leaves,
    term,
)
from tests.tree.strategies import trees
from tests.tree.test_ranges import EXPECTED, limited


def stump(ask, columns=PEOPLE, **options):
    return build(fork(ask, leaf(3, 0), leaf(0, 1), **options), columns)


def test_each_kind_of_test_in_words():
    tree = every_test()
    assert [wording.branch_text(tree.node(at), wording.Style(full=False)) for at in range(1, 8)] == [
        "income is known",
        "income is missing",
        "age <= 20",
        "20 < age <= 40",
        "age > 40",
        "0.52 * age - 0.333333 * income <= 3",
        "0.52 * age - 0.333333 * income > 3",
    ]
    assert "Left out: id (most values occur once)." in str(tree)
    assert "the exact terms" in str(tree) and "0.3333333333333333 * income <= 3" in tree.to_text(full=True)
    assert str(tree.rules()[1]).startswith("IF income is known AND 20 < age <= 40 AND 0.52 * age - 0.333333")
    assert tree.explain([30, 36, "red"]).lines[3].startswith("age = 30 and income = 36, so 0.52 * age")
    assert [(card.branch, card.title) for card in outline(tree).cards[3:5]] == [
        ("> 20 and ≤ 40", "0.52 * age - 0.333333 * income"),
        ("≤ 3", "no"),
    ]


def test_a_sum_keeps_its_whole_digits_and_is_never_shown_as_a_date():
    columns = [Column("day", "numeric", time="date"), Column("x", "numeric")]
    tree = stump(linear({0: -1.0, 1: 123456789.25}, 987654321.5), columns)
    assert str(tree).startswith("-day + 123456789 * x <= 987654322: no")
    assert tree.root.test.threshold == tree.node(1).condition.high == 987654321.5
    assert "exact terms" not in str(stump(linear({0: 0.5, 1: -2.0}, 3.0)))


def test_intervals_on_levels_name_the_levels():
    root = fork(intervals(0, 0.5, 1.5), leaf(1, 0), leaf(0, 1), leaf(1, 0))
    tree = build(root, [Column("size", "ordinal", tuple("SML"))])
    assert [str(node.condition) for node in tree.root.children] == ["size <= S", "S < size <= M", "size > M"]
    assert tree.root.test.thresholds == ("S", "M")


def test_a_linear_leaf_is_an_equation():
    tree = linear_leaves()
    assert str(tree).startswith("age <= 30: -29 + 2 * age - 4 * (colour = red) (3.0)\n")
    assert "THEN y = 32 + 0.333333 * income (support 1.0)" in str(tree.rules())
    assert tree.explain([25, 0, "red"]).lines[-1] == "-> -29 + 2 * age - 4 * (colour = red) = 17 (3.0)"
    assert tree.to_dict()["age"]["<= 30"] == "10 + 2 * (age - 20) - 4 * ((colour = red) - 0.25)"


def test_outputs_have_names_and_a_curve_is_cut():
    tree = curves(300)
    for form in (tree, tree.rules(), tree.explain([40, 0, None]), outline(tree).cards[-1].title):
        assert "median = 1, S(1) = 0.5, S(2) = 0.25, ... and 298 more" in str(form)
    assert str(tree).endswith("give the lists that are cut.") and "S(300) = " in tree.to_text(full=True)
    assert tree.explain([40, 0, None]).lines[0] == "median = 1"
    assert curves(2, 2).to_dict() == {"age": {"<= 30": (2, 0.5**0.5), "> 30": (1, 0.5)}}


def test_several_targets_get_a_column_each():
    database = sqlite3.connect(":memory:")
    cursor = database.execute(f"WITH data(age) AS (VALUES (40)) {curves(8, 2).to_sql(name='p')}")
    assert [column[0] for column in cursor.description] == ["age", "p_median", "p_S(1)"]
    database.close()


@pytest.mark.parametrize(
    ("tree", "wanted"),
    [
        (every_test(), ["prediction", "no"]),
        (linear_leaves(), ["prediction", "33.0"]),
        (curves(), ["prediction", "1.0"]),
        (curves(n_predicted=2), ["prediction_median,prediction_S(1)", "1.0,0.5"]),
    ],
)
def test_the_command_line_predicts_and_shows_each_kind(tree, wanted, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    tree.save("tree.json")
    (tmp_path / "new.csv").write_text("age,income,colour\n40,3,red\n")
    assert main(["predict", "tree.json", "new.csv"]) == 0
    assert capsys.readouterr().out.splitlines() == wanted
    assert main(["show", "tree.json"]) == 0
    assert capsys.readouterr().out == f"{tree}\n"


def test_a_refused_row_is_told_which_term_it_lacks():
    tree = stump(linear({0: 1.0, 1: -1.0}, 0.0), shares=[0, 0])
    for income, cause in ((None, "'income'"), (np.inf, "nfinite values")):
        row = {"age": np.inf, "income": income, "colour": None}
        with pytest.raises(DataError, match=cause):
            tree.predict(row)
        with pytest.raises(ValueError, match=cause):
            exported(tree)["predict"](row)


def long_sums(n_terms):
    weights = dict(enumerate(np.random.default_rng(0).normal(size=n_terms).tolist()))
    terms = [term(*pair, 0.1) for pair in weights.items()]
    root = fork(linear(weights, 0.0), leaf(1, terms=terms), leaf(1, mean=7.0), shares=[1, 0])
    return build(root, [Column(f"x{at}", "numeric") for at in range(n_terms)], NUMBER)


def test_the_longest_sums_are_exact(database):
    tree = long_sums(Writer.max_terms)
    rows = np.random.default_rng(1).normal(size=(8, Writer.max_terms)).tolist()
    rows = [{f"x{at}": x for at, x in enumerate(row)} for row in rows]
    assert_equals_predict(database, tree, rows)
    assert list(map(exported(tree)["predict"], rows)) == tree.predict(rows).tolist()


def test_what_an_export_cannot_write_is_refused_by_name(monkeypatch):
    with pytest.raises(ExportError, match="linear test has 401 terms"):
        long_sums(401).to_sql()

    @attrs.frozen
    class Spline(Test):
        _branch_of_known = None

        def conditions(self):
            return ()

    monkeypatch.setattr("dtcore.tree.nodes.read_test", lambda *_: Spline(PEOPLE[0], 0, 2))
    for export in ("to_python", "to_sql"):
        with pytest.raises(ExportError, match="Spline"):
            getattr(stump(cut(0, 0.0), shares=[0, 0]), export)()


def test_narrow_floats_give_terms_the_same_values_everywhere(database):
    """0.6 and 0.7 are on either side of their singles, and 0.1 is not near any bound."""
    leaves = [leaf(1, mean=at, terms=[term(0, 1000.0), term(1, 1000.0)]) for at in range(3)]
    tree = build(fork(intervals(0, 0.6, 0.7), *leaves), PEOPLE[:2], NUMBER)
    X = np.float32([[0.1, 0.6], [0.6, 0.6], [0.7, 0.1]])
    read = X.astype(float)
    read[1, 0] = 0.6
    wanted = ([0, 0, 1] + (1000 * read[:, 0] + 1000 * read[:, 1])).tolist()
    rows = [{"age": age, "income": income} for age, income in X]
    assert tree.predict(X).tolist() == tree.labels_encoded(tree.encode(X)).tolist() == wanted
    assert [each.prediction for each in tree.explain_each(X)] == wanted
    assert list(map(exported(tree)["predict"], rows)) == wanted
    if database.dialect != "sqlite":  # which has no singles
        rows = [{name: float(x) for name, x in row.items()} for row in rows]
        assert database.predict(tree, rows, {"age": "REAL", "income": "REAL"}) == wanted


def test_a_term_s_range_is_printed_and_exported(database):
    tree, rows = limited(), {"x": [-1e300, 0.5, None, 4.0, 99.0], "c": list("aaaaa")}
    assert "2 * (clip(x, -1, 5) - 1.5)" in tree.to_text(full=True) and "nearer end" in str(tree)
    assert [exported(tree)["predict"]({"x": x, "c": "a"}) for x in rows["x"]] == EXPECTED
    assert database.predict(tree, [{"x": x, "c": "a"} for x in rows["x"]]) == EXPECTED


@st.composite
def clipped_trees(draw):
    """Trees with linear leaves, whose terms on numbers are limited below, above, or both."""
    tree = draw(trees(leaves=["linear"]).filter(lambda tree: tree.slopes is not None))
    terms, reach = tree.slopes.terms, st.sampled_from([0.0, 0.1, 2.5, np.inf])
    reaches = np.array([[-draw(reach), draw(reach)] for _ in terms]).reshape(-1, 2)
    reaches[terms["category"] != NONE] = -np.inf, np.inf
    return attrs.evolve(tree, slopes=attrs.evolve(tree.slopes, ranges=terms["centre"][:, None] + reaches))


def model_tree():
    """One that M5 grew, and rows of which many lie far outside its training rows."""
    random = np.random.default_rng(0)
    x, z, kind = random.random(300), random.random(300), random.choice(list("abc"), 300)
    y = np.where(x > 0.5, 5 * z, -3 * z) + 2 * x + (kind == "a") + random.normal(size=300) / 20
    tree = dtcore.M5.fit({"x": x, "z": z, "kind": kind}, y)
    assert tree.n_leaves > 1 and np.isfinite(tree.slopes.ranges).any()
    numbers = (-1e6, 0.3, 0.8, 1e6, None)
    return tree, [{"x": x, "z": z, "kind": kind} for x in numbers for z in numbers for kind in ("a", "new")]


@settings(max_examples=settings().max_examples // 4)
@given(tree=clipped_trees())
def test_any_tree_whose_terms_have_ranges(database, tree):
    assert_equals_predict(database, tree, probes(database, tree))


@pytest.mark.compiled
def test_a_model_tree_beyond_its_training_range(database):
    tree, rows = model_tree()
    assert_equals_predict(database, tree, rows)
    assert_same_predictions(tree, rows, list(map(exported(tree)["predict"], rows)))
