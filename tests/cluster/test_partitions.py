"""Partitions that differ are reconciled, or refused by name."""

import numpy as np
import pandas as pd
import pytest

import dtcore
from dtcore import limits
from dtcore.data import prepare
from tests.cluster.in_process import fit_apart, loaded

FIRST = pd.DataFrame({"x": [1.0, 2.0], "c": ["q", "r"], "y": ["no", "yes"]})


def test_columns_in_another_order_with_other_categories_and_types():
    other = pd.DataFrame({"y": ["maybe", "no"], "c": ["p", "r"], "x": np.array([3, 4], np.int8)})
    blank = pd.DataFrame({"x": [None], "c": [np.nan], "y": ["no"]})
    frames = [blank.iloc[:0], blank, FIRST, pd.DataFrame(), other, FIRST.assign(y=None, c="unused")]
    whole = pd.DataFrame(
        {"x": [None, 1, 2, 3, 4], "c": [None, *"qrpr"], "y": ["no", "no", "yes", "maybe", "no"]}
    )
    found, wanted = loaded(frames), prepare(whole, "y", task=None)
    assert (found.dataset.table.columns, found.dataset.target) == (wanted.table.columns, wanted.target)
    assert found.n_missing == {"x": 1, "c": 1}
    assert fit_apart(dtcore.ID3, frames, block_rows=2) == dtcore.ID3.fit(whole, "y")


def test_declared_categories_are_kept_in_their_order():
    frames = [FIRST.assign(c=pd.Categorical(["r", "q"], own)) for own in (["r", "z", "q"], ["a", "q", "r"])]
    assert loaded(frames).dataset.table.column("c").categories == ("r", "z", "q", "a")


@pytest.mark.parametrize(
    ("own", "task"),
    [
        ([[0, 1], [2, 3]], "classification"),
        ([range(6), range(6, 12)], "regression"),
        ([[1], [0.5]], "regression"),
    ],
)
def test_the_whole_target_decides_the_task(own, task):
    assert loaded([pd.DataFrame({"x": y, "y": y}) for y in own]).task == task


@pytest.mark.parametrize(
    ("other", "message"),
    [
        (FIRST.drop(columns="c"), "partition 1 lacks 'c', which partition 0 has"),
        (FIRST.assign(z=1), "partition 0 lacks 'z', which partition 1 has"),
        (FIRST.drop(columns="y"), "In partition 1: There is no column 'y'"),
        (
            FIRST.assign(x=["a", "b"]),
            r"'x' holds numbers in partition 0, and categories \(text\) in partition 1",
        ),
        (
            FIRST.assign(x=pd.to_datetime(["2024", "2025"])),
            "numbers in partition 0, and dates in partition 1",
        ),
        (
            FIRST.assign(c=[True, False]),
            r"\(text\) in partition 0, and categories \(boolean\) in partition 1",
        ),
        (FIRST.assign(y=[0, 1]), r"'y' holds categories \(text\) in partition 0, and .*number.* partition 1"),
    ],
)
def test_what_cannot_be_reconciled_names_the_partition(other, message):
    with pytest.raises(dtcore.DataError, match=message):
        loaded([FIRST, other])


def test_levels_in_another_order_are_refused():
    frames = [
        FIRST.assign(c=pd.Categorical(["q", "r"], own, ordered=True)) for own in (["q", "r"], ["r", "q"])
    ]
    with pytest.raises(dtcore.DataError, match="other levels in partition 1 than in partition 0"):
        loaded(frames)


def test_all_the_weights_decide_what_they_are():
    frames = [FIRST.assign(w=[1, 2]), FIRST.assign(w=[0.5, 4.5])]
    assert fit_apart(dtcore.ID3, frames, sample_weight="w").root.counts.tolist() == [0.75, 3.25]
    with pytest.raises(dtcore.DataError, match="large whole numbers"):
        loaded([FIRST.assign(w=1), FIRST.assign(w=100)], sample_weight="w")
    with pytest.raises(dtcore.DataError, match="In partition 1: The weight of row 0 is negative"):
        loaded([FIRST.assign(w=1), FIRST.assign(w=-1)], sample_weight="w")


def test_no_rows_and_too_many_categories(monkeypatch):
    with pytest.raises(dtcore.DataError, match="nothing is left to learn from"):
        loaded([FIRST.iloc[:0], FIRST.assign(y=None)])
    monkeypatch.setattr(limits, "MAX_CLUSTER_CATEGORIES", 3)
    with pytest.raises(dtcore.DataError, match=r"4 categories in column 'c'.*ignore=\['c'\]"):
        loaded([FIRST, FIRST.assign(c=["a", "b"])])
