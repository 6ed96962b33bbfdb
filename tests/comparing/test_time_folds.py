import datetime as dt

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn.model_selection import TimeSeriesSplit, cross_val_score

import dtcore
from dtcore.comparing.problem import Problem
from dtcore.sklearn import TreeClassifier


def splits(times, n_folds, **options):
    X = {"x": np.arange(len(times)) % 3, "when": times}
    problem = Problem.of(X, np.arange(len(times)) % 2, "classification", time="when", **options)
    assert problem.dataset.table.names == ("x",)
    folds = problem.deal(n_folds, 0)
    return [[side.rows.tolist() for side in folds.split(fold)] for fold in range(n_folds)]


@pytest.mark.parametrize(("n_rows", "n_folds"), [(4, 3), (23, 2), (50, 5), (101, 10)])
def test_distinct_times_are_cut_as_scikit_learn_cuts_them(n_rows, n_folds):
    order = np.random.default_rng(0).permutation(n_rows)
    expected = [[sorted(order[side]) for side in pair] for pair in TimeSeriesSplit(n_folds).split(order)]
    assert splits(order.argsort(), n_folds) == expected


@given(st.lists(st.integers(1, 30), min_size=4, max_size=9), st.integers(2, 3))
def test_equal_times_are_never_divided(sizes, n_folds):
    times = np.arange(len(sizes)).repeat(sizes)[::-1]
    folds = splits(times, n_folds)
    assert all(times[learnt].max() < times[held].min() for learnt, held in folds)
    assert sorted(folds[0][0] + [row for _, held in folds for row in held]) == list(range(len(times)))


@pytest.mark.parametrize(
    ("times", "options"),
    [
        ([dt.date(2024, 3, 1), dt.date(2023, 12, 1), dt.date(2024, 1, 1)], {}),
        (["2024-Q2", "2023-Q4", "2024-Q1"], {}),
        (["Mar", "Jan", "Feb"], {"ordinal": {"when": ["Jan", "Feb", "Mar"]}}),
        (pd.Categorical(["Mar", "Jan", "Feb"], ["Jan", "Feb", "Mar"], ordered=True), {}),
    ],
)
def test_kinds_of_time(times, options):
    assert splits(times, 2, **options) == [[[1], [2]], [[1, 2], [0]]]


def test_no_group_is_on_both_sides():
    assert splits(range(6), 2, groups=list("abbcad")) == [[[0], [2, 3]], [[1, 2, 3], [4, 5]]]


@pytest.mark.parametrize(
    ("times", "options", "message"),
    [
        (["Mar", "Jan", "Feb"], {}, "order is not known"),
        (["2024-9", "2024-10", "2024-11"], {}, "order is not known"),
        ([1, 2, None, 4], {}, "missing in 1 of the rows"),
        ([1, 1, 2, 2], {}, "need 3 different times, and there are 2"),
        ([1, 2, 3], {"groups": list("aab")}, "no rows to learn from"),
    ],
)
def test_refusals(times, options, message):
    with pytest.raises(dtcore.DataError, match=message):
        splits(times, 2, **options)


def test_compare_follows_time():
    rng = np.random.default_rng(0)
    X = rng.random((120, 2))
    y = (X[:, 0] > np.linspace(0.2, 0.8, 120)) ^ (rng.random(120) < 0.1)
    contestants = {"c45": dtcore.C45, "id3": dtcore.ID3, "estimator": TreeClassifier("c45")}
    options = {"folds": 5, "time": np.arange(120), "n_jobs": 1, "progress": False}
    result = dtcore.compare(contestants, (X, y), **options)
    c45, id3, estimator = result.scores()[0, :, 0]
    expected = cross_val_score(TreeClassifier("c45"), X, y, cv=TimeSeriesSplit(5))
    np.testing.assert_allclose([c45, estimator], [expected, expected])
    t = (id3 - c45).mean() / np.sqrt((1 / 5 + 100 / 300) * (id3 - c45).var(ddof=1))
    assert result.p_values()[0, 1] == pytest.approx(2 * stats.t.sf(abs(t), 4))
    with pytest.raises(dtcore.DataError, match="cannot be repeated"):
        dtcore.compare(contestants, (X, y), repeats=2, **options)
