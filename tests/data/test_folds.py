import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.data import deal_folds, hold_out, prepare
from dtcore.errors import DataError

TASKS = ["classification", "regression"]
ROWS = st.lists(
    st.tuples(
        st.sampled_from([0.0, -0.0, 1.0, np.nan, -np.nan]),
        st.sampled_from(["a", "b", None]),
        st.integers(0, 2),
        st.integers(1, 2),
        st.sampled_from("fm"),
    ),
    min_size=1,
    max_size=40,
)


def counting(n_rows, y, task="classification"):
    return prepare(np.arange(n_rows)[:, None], y, task=task)


@given(ROWS, st.sampled_from(TASKS), st.integers(), st.data())
def test_the_order_of_rows_changes_no_fold(rows, task, seed, data):
    def contents(rows):
        dataset = prepare(rows, "x2", task=task, sample_weight="x3", extra=["x4"])
        dealt = zip(rows, deal_folds(dataset, 3, seed), hold_out(dataset, 0.3, seed), strict=True)
        return sorted(repr((row[0] + 0.0, *row[1:], fold, held)) for row, fold, held in dealt)

    assert contents(rows) == contents(data.draw(st.permutations(rows)))


def test_classes_are_spread_evenly():
    y = np.repeat([0, 1, 2], [503, 90, 7])
    dataset = counting(600, y)
    folds = deal_folds(dataset, 10, 0)
    assert np.bincount(folds).tolist() == [60] * 10
    assert [np.ptp(np.bincount(folds[y == label], minlength=10)) for label in range(3)] == [1, 0, 1]
    assert np.bincount(y[hold_out(dataset, 1 / 3, 0)]).tolist() == [168, 30, 2]


def test_each_stretch_of_a_regression_target_reaches_each_fold():
    dataset = counting(100, np.arange(100) / 7, "regression")
    assert (np.sort(deal_folds(dataset, 5, 0).reshape(-1, 5)) == np.arange(5)).all()
    assert (hold_out(dataset, 0.25, 0).reshape(-1, 4).sum(axis=1) == 1).all()


@pytest.mark.parametrize("task", TASKS)
def test_the_seed_decides(task):
    dataset = counting(1000, np.arange(1000) % (2 if task == "classification" else 1000), task)
    assert (deal_folds(dataset, 5, 1) == deal_folds(dataset, 5, 1)).all()
    assert 0.1 < (deal_folds(dataset, 5, 1) == deal_folds(dataset, 5, 2)).mean() < 0.3


def test_equal_rows_are_dealt_as_a_shuffle_would():
    cell = np.arange(2000) // 10
    folds = deal_folds(prepare(cell[:, None], np.zeros(2000), task="classification"), 10, 0)
    folds_reached = len(set(zip(cell, folds, strict=True))) / 200
    assert folds_reached == pytest.approx(10 * (1 - 0.9**10), abs=0.3)


def test_a_hold_out_leaves_a_row_on_each_side():
    assert [hold_out(counting(2, [0, 1]), share, 0).sum() for share in (0.01, 0.99)] == [1, 1]
    assert not hold_out(counting(1, [0]), 0.5, 0).any()


def test_bad_options_are_refused():
    dataset = counting(2, [0, 1])
    with pytest.raises(DataError, match="at least 2"):
        deal_folds(dataset, 1, 0)
    with pytest.raises(DataError, match="seed"):
        deal_folds(dataset, 2, None)
    with pytest.raises(DataError, match="between 0 and 1"):
        hold_out(dataset, 1, 0)
