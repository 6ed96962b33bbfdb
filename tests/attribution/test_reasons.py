"""Each row's leading reasons."""

import datetime

import numpy as np
import pytest

import dtcore
from dtcore.data import Column
from dtcore.errors import DataError
from tests.tree.by_hand import NUMBER, build, cut, fork, leaf, weather

SUNNY = {"outlook": "sunny", "temperature": 80, "humidity": 90, "windy": False}


def both_high(*columns, high=8.0):
    """8 where both columns are above 1, as a quarter of the rows were, and otherwise 0."""
    second = fork(cut(1, 1.0), leaf(1), leaf(1, mean=high))
    return build(fork(cut(0, 1.0), leaf(2), second), columns, NUMBER)


def test_reasons_are_ranked_by_size_and_keep_their_signs():
    tree = both_high(*(Column(name, "numeric") for name in "abc"))
    reasons = tree.contributions([[2, 0, 5], [2, 3, 5], [None, 3, 5]]).reasons()
    assert list(map(str, reasons)) == [
        "(b = 0 (-3), a = 2 (+1))",
        "(a = 2 (+3), b = 3 (+3))",
        "(b = 3 (+2),)",
    ]
    assert reasons[0][0][:3] == ("b", 0, pytest.approx(-3))
    assert [len(each) for each in tree.contributions([[2, 0, 5]]).reasons(1)] == [1]


def test_values_are_shown_as_the_user_gave_them():
    tree = both_high(Column("day", "numeric", time="date"), Column("size", "numeric"))
    [reasons] = tree.contributions({"day": [datetime.date(2024, 5, 1)], "size": np.float32([1.7])}).reasons()
    assert [reason.fact for reason in reasons] == ["day = 2024-05-01", "size = 1.7"]


def test_a_missing_or_new_value_can_be_a_reason():
    X = {"town": ["a", "b", None] * 10}
    tree = dtcore.C45.replace(missing="own_branch").fit(X, [0, 0, 1] * 10)
    assert str(tree.contributions({"town": [None]}).reasons()[0][0]) == "town is missing (+0.667)"
    reason = tree.contributions({"town": ["new", "a"]}).reasons()[0][0]
    assert (reason.value, reason.fact) == (None, "town is unknown or missing")


def test_reasons_are_for_the_predicted_class_unless_another_is_named():
    tree = weather()
    row = [SUNNY[column.name] for column in tree.columns]
    found = tree.contributions([row])
    assert tree.predict([row]).tolist() == ["no"]
    assert found.reasons() == found.reasons(output="no") and found.reasons()[0][0].contribution > 0
    assert found.reasons(output="yes")[0][0].contribution == pytest.approx(
        -found.reasons()[0][0].contribution
    )
    with pytest.raises(DataError, match=r"no output 'yess'\. Did you mean 'yes'"):
        found.reasons(output="yess")
    with pytest.raises(DataError, match="at least 1"):
        found.reasons(0)


def test_the_result_does_not_change_with_the_callers_array():
    rows = np.array([[2.0, 0.0]])
    found = both_high(Column("a", "numeric"), Column("b", "numeric")).contributions(rows)
    rows[:] = 7
    assert found.reasons()[0][0].fact == "b = 0"
    assert repr(found) == "<Contributions: 1 row x 2 columns x 1 output>"
