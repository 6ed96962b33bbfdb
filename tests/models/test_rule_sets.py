"""What a rule set predicts, says and exports, given its rules."""

import itertools
import pickle
import warnings

import numpy as np
import pytest
from hypothesis import given, settings

import dtcore
from dtcore.data import Column
from dtcore.errors import DataError, DataTypeError, UnseenValuesWarning
from dtcore.models.rules import Clause, prediction
from dtcore.models.rules.rule import merged
from dtcore.tree import Condition, Term
from tests.export.test_python import exported
from tests.models.rule_sets import by_hand, fires, naive_points, passes, rule_sets
from tests.tree.by_hand import PEOPLE, YES_NO
from tests.tree.strategies import predictions, probe_rows, trees

AGE, INCOME, COLOUR = PEOPLE


def people(**fields):
    young, red = Condition(AGE, above=20.0, at_most=40.0), Condition(COLOUR, codes=(0,), negated=True)
    debt = Condition(AGE, above=3.0, terms=(Term(AGE, 0, 0.5), Term(INCOME, 1, -1 / 3)))
    rules = [
        ([Clause(0, young), Clause(2, red, True)], 1, 40),
        ([Clause(1, Condition(INCOME, codes=()), True)], 1, 25),
        ([Clause(0, debt)], 0, 30),
    ]
    return by_hand(PEOPLE, YES_NO, rules, [0, -20], **fields)


@given(rule_sets())
def test_points_and_fired_rules_follow_the_definition(rules):
    rows, cells = probe_rows(rules, 70)
    kept = [answer is not None for answer in predictions(rules, rows)]
    assert kept == [not (rules.refuses_missing and np.isnan(row[rules.columns_used]).any()) for row in cells]
    rows, cells = list(itertools.compress(rows, kept)), cells[kept]
    for row, found, label in zip(
        cells, rules.explain_each(rows), rules.labels_encoded(cells).tolist(), strict=True
    ):
        points = naive_points(rules, row)
        assert list(found.points.values()) == points and found.prediction == label
        assert sorted(map(id, found.rules)) == sorted(id(rule) for rule in rules if fires(rule, row))
        assert all(0 < chance < 1 for chance in found.probabilities.values())
        assert rules.costs is not None or label == rules.classes[np.argmax(points)]


@given(trees(leaves=["classes"], max_depth=3))
def test_merging_clauses_changes_no_row(tree):
    branches = [(node.test.position, each) for node in tree.nodes() for each in node.conditions][:8]
    cells = probe_rows(tree, 15)[1]
    for at, pair in enumerate(itertools.combinations(branches, 2)):
        clauses = [Clause(*pair[0], bool(at & 1)), Clause(*pair[1], bool(at & 2))]
        for row in cells:
            assert all(passes(one, row) for one in merged(clauses)) == all(
                passes(one, row) for one in clauses
            )


@settings(max_examples=settings().max_examples // 2)
@given(rule_sets())
def test_the_python_module_equals_predict(rules):
    module, rows = exported(rules), probe_rows(rules, 20)[0]
    for row, wanted in zip(rows, predictions(rules, rows), strict=True):
        if wanted is None:
            with pytest.raises(ValueError, match="refuses"):
                module["predict"](row)
            continue
        with warnings.catch_warnings(action="ignore", category=UnseenValuesWarning):
            chances = rules.predict_proba([row])[0]
        assert module["predict"](row) == wanted
        np.testing.assert_allclose(list(module["predict_proba"](row).values()), chances, rtol=1e-14)
        assert module["fired"](row) == [
            at for at, rule in enumerate(rules) if fires(rule, rules.encode([row])[0])
        ]


def test_twenty_points_double_the_odds():
    chances = people().predict_proba([[10, 9, "red"], [30, 99, "blue"]])
    np.testing.assert_allclose(chances, 0.01 + 0.98 * np.array([[2, 1], [1, 2]]) / 3)


def test_a_rule_s_columns_share_its_importance():
    assert people().importances == pytest.approx({"age": 35 / 95, "income": 40 / 95, "colour": 20 / 95})


def test_rules_print_in_the_trees_words():
    rules = people(left_out={"id": "most values occur once"})
    assert str(rules).splitlines()[:6] == [
        "#0 IF 20 < age <= 40 AND colour != red (or missing) THEN answer = yes "
        "(support 8.0, confidence 75%, lift 1.5, +40 points)",
        "#1 IF income is missing THEN answer = yes (support 8.0, confidence 75%, lift 1.5, +25 points)",
        "#2 IF 0.5 * age - 0.333333 * income > 3 THEN answer = no (support 8.0, confidence 75%, lift 1.5, +30 points)",
        "DEFAULT answer = no (support 4.0, confidence 75%, lift 1.5)",
        "",
        "Left out: id (most values occur once).",
    ]
    assert "Points at the start: no 0, yes -20." in str(rules) and "full=True" in str(rules)
    assert "0.3333333333333333" in rules.to_text(full=True) and "full=True" not in rules.to_text(full=True)
    assert (len(rules), repr(rules)) == (3, "<Rules for 'answer': 3 rules and a default>")


def test_an_explanation_gives_the_winning_rules_first():
    lines = people().explain({"age": 30, "income": 3, "colour": "new"}).lines
    assert lines[:2] == (
        "answer = no, with probability 58.4%",
        "Given: age = 30, income = 3, colour is unknown or missing",
    )
    assert [line[:2] for line in lines[2:4]] == ["#2", "#0"] and lines[4] == "Points: no 30, yes 20"
    assert people().explain([None, 5, "red"]).lines[1:] == (
        "Given: age is missing",
        "No rule fires: DEFAULT answer = no (support 4.0, confidence 75%, lift 1.5)",
    )
    with pytest.raises(DataError, match="explain_each"):
        people().explain([[30, 3, "red"]] * 2)


@pytest.mark.parametrize("negated", [False, True])
@pytest.mark.parametrize("n_categories", [64, 65, 500])
def test_a_column_with_many_categories(n_categories, negated):
    column, codes = (
        Column("town", "categorical", tuple(range(n_categories))),
        {0, 31, 32, 63, n_categories - 2},
    )
    clause = Clause(0, Condition(column, codes=tuple(sorted(codes)), negated=negated))
    predicted = by_hand([column], YES_NO, [([clause], 1, 9)], [0, 0]).predict(
        {"town": [*column.categories, None]}
    )
    assert (predicted == "yes").tolist() == [(at in codes) != negated for at in column.categories] + [False]


@pytest.mark.parametrize("n_rows", [1, 3000])
def test_a_single_precision_value_meets_the_threshold_that_it_is_written_as(n_rows, monkeypatch):
    monkeypatch.setattr("dtcore.tree.model.LONG_ARRAY", 1000)
    column = Column("x", "numeric")
    sides = [
        ([Clause(0, Condition(column, at_most=0.1))], 1, 9),
        ([Clause(0, Condition(column, above=0.1))], 0, 9),
    ]
    rules, rows = by_hand([column], YES_NO, sides, [0, 0]), np.full((n_rows, 1), 0.1, np.float32)
    assert set(rules.predict(rows)) == {"yes"} and set(rules.predict(rows.astype(float))) == {"no"}
    assert next(rules.explain_each(rows)).lines[1] == "Given: x = 0.1"
    assert exported(rules)["predict"]({"x": rows[0, 0]}) == "yes"


def test_blocks_and_threads_change_nothing(monkeypatch):
    rows = probe_rows(people(), 1000)[0]
    wanted = people().predict_proba(rows, n_jobs=1)
    monkeypatch.setattr(prediction, "CELLS_PER_TASK", 1)
    np.testing.assert_array_equal(people().predict_proba(rows, n_jobs=2), wanted)
    np.testing.assert_array_equal(pickle.loads(pickle.dumps(people())).predict_proba(rows), wanted)
    assert people().predict(np.empty((0, 3))).shape == (0,)


def test_bad_rows_are_refused():
    with pytest.raises(DataError, match="income"):
        people().predict({"age": [30], "colour": ["red"]})
    with pytest.raises(DataError, match="need 3 columns"):
        people().predict_encoded(np.zeros((1, 2)))
    with pytest.raises(DataError, match=r"Row 1 .* 'income'.* refuses"):
        people(refuses_missing=True).predict([[1, 2, "red"], [1, None, "red"]])
    with pytest.raises(DataTypeError, match="use explain"):
        people().contributions([[1, 2, "red"]])


@pytest.mark.parametrize("method", ["predict", "predict_proba", "explain", "save"])
def test_an_unfitted_rule_set_says_so(method, tmp_path):
    with pytest.raises(DataError, match="not fitted"):
        getattr(dtcore.Rules(), method)(tmp_path / "rules.json" if method == "save" else [[1.0]])
