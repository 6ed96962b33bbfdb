"""What a tree makes of the rows that it is given."""

import warnings

import numpy as np
import pytest

import dtcore
from dtcore.cli import main
from dtcore.sklearn import TreeClassifier
from dtcore.tree import UnseenValuesWarning
from tests.tree.by_hand import weather

CODED = {"outlook": [1, 2, None], "humidity": [70, 80, 90], "windy": [True] * 3}


def test_encode_gives_the_columns_that_no_test_reads():
    stump = weather().cut([1, 3])
    assert stump.columns_used.tolist() == [True, False, False]
    np.testing.assert_array_equal(
        stump.encode([["rainy", 80.5, True], [None, 7, False]]), [[3, 80.5, 1], [np.nan, 7, 0]]
    )


def test_a_column_that_no_test_reads_cannot_stop_a_prediction():
    stump, row = weather().cut([1, 3]), ["rainy", "damp", True]
    assert stump.predict(row).tolist() == [stump.explain(row).prediction] == ["yes"]
    assert [rule.label for rule, _ in stump.rules().matching(row)] == ["yes"]


@pytest.mark.parametrize("method", ["predict", "predict_proba", "apply"])
def test_a_column_of_unseen_values_is_warned_of(method):
    with pytest.warns(UnseenValuesWarning, match="'outlook' was seen in training.*knows 'sunny'") as caught:
        getattr(weather(), method)(CODED)
    assert [warning.filename for warning in caught] == [__file__]


def test_an_estimator_warns_too():
    model = TreeClassifier("id3").fit([["a"], ["b"]], [0, 1])
    with pytest.warns(UnseenValuesWarning):
        model.predict([["c"], ["d"]])


def test_some_unseen_values_gaps_and_untested_columns_bring_no_warning():
    with warnings.catch_warnings(action="error"):
        weather().predict(CODED | {"outlook": ["sunny", "snowy", None]})
        weather().predict(CODED | {"outlook": [None] * 3})
        weather().cut([3]).predict(CODED | {"outlook": ["sunny"] * 3, "windy": ["calm"] * 3})


@pytest.mark.parametrize("line", ["fit weather --test new.csv", "predict tree.json new.csv --explain"])
def test_the_command_line_says_it_once(line, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    dtcore.C45.fit(dtcore.read_table("weather"), "play").save("tree.json")
    (tmp_path / "new.csv").write_text("outlook,temperature,humidity,windy,play\nS,hot,high,TRUE,no\n")
    assert main(line.split()) == 0
    assert capsys.readouterr().err.count("seen in training") == 1
