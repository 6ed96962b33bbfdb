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


def folds_of(dataset, n_folds, seed):
    return deal_folds(dataset, n_folds, seed).of_row


def held_of(dataset, share, seed):
    return hold_out(dataset, share, seed)[1].by_row(len(dataset)) > 0


def counting(n_rows, y, task="classification"):
    return prepare(np.arange(n_rows)[:, None], y, task=task)


@given(ROWS, st.sampled_from(TASKS), st.integers(), st.data())
def test_the_order_of_rows_changes_no_fold(rows, task, seed, data):
    def contents(rows):
        dataset = prepare(rows, "x2", task=task, sample_weight="x3", extra=["x4"])
        dealt = zip(rows, folds_of(dataset, 3, seed), held_of(dataset, 0.3, seed), strict=True)
        return sorted(repr((row[0] + 0.0, *row[1:], fold, held)) for row, fold, held in dealt)

    assert contents(rows) == contents(data.draw(st.permutations(rows)))


def test_classes_are_spread_evenly():
    y = np.repeat([0, 1, 2], [503, 90, 7])
    dataset = counting(600, y)
    folds = folds_of(dataset, 10, 0)
    assert np.bincount(folds).tolist() == [60] * 10
    assert [np.ptp(np.bincount(folds[y == label], minlength=10)) for label in range(3)] == [1, 0, 1]
    assert np.bincount(y[held_of(dataset, 1 / 3, 0)]).tolist() == [168, 30, 2]


def test_each_stretch_of_a_regression_target_reaches_each_fold():
    dataset = counting(100, np.arange(100) / 7, "regression")
    assert (np.sort(folds_of(dataset, 5, 0).reshape(-1, 5)) == np.arange(5)).all()
    assert (held_of(dataset, 0.25, 0).reshape(-1, 4).sum(axis=1) == 1).all()


@pytest.mark.parametrize("task", TASKS)
def test_the_seed_decides(task):
    dataset = counting(1000, np.arange(1000) % (2 if task == "classification" else 1000), task)
    assert (folds_of(dataset, 5, 1) == folds_of(dataset, 5, 1)).all()
    assert 0.1 < (folds_of(dataset, 5, 1) == folds_of(dataset, 5, 2)).mean() < 0.3


def test_a_common_row_is_dealt_as_a_shuffle_of_its_copies_would_be():
    cell = np.arange(200).repeat(np.resize([9, 10, 11], 200))
    folds = folds_of(prepare(cell[:, None], np.zeros(len(cell)), task="classification"), 10, 0)
    folds_reached = len(set(zip(cell, folds, strict=True))) / 200
    assert folds_reached == pytest.approx(10 * (1 - 0.9**10), abs=0.3)


@pytest.mark.parametrize("copies", [2, 5, 12, np.resize([1, 3, 2, 5], 200), np.resize([1, 8], 200)])
def test_a_row_that_was_copied_stays_in_one_fold(copies):
    row = np.arange(200).repeat(copies)
    folds = folds_of(prepare(row[:, None], row % 2, task="classification"), 10, 0)
    assert len(set(zip(row, folds, strict=True))) == 200


@pytest.mark.parametrize("task", TASKS)
@given(st.lists(st.integers(1, 40), min_size=2, max_size=60), st.integers(0, 9))
def test_a_count_is_dealt_as_its_copies_are(task, counts, seed):
    row = np.arange(len(counts))
    counted = prepare(row[:, None] // 2, row % 3, task=task, sample_weight=counts, weights_are="counts")
    origin = row.repeat(counts)
    repeated = prepare(origin[:, None] // 2, origin % 3, task=task)
    one, other = deal_folds(counted, 4, seed), deal_folds(repeated, 4, seed)
    assert len(one) == len(other)
    for fold in range(len(one)):
        for mine, theirs in zip(one.split(fold), other.split(fold), strict=True):
            assert (
                mine.by_row(len(row)).tolist()
                == np.bincount(origin[theirs.rows], minlength=len(row)).tolist()
            )


@pytest.mark.parametrize("task", TASKS)
def test_a_group_stays_in_one_fold(task):
    random = np.random.default_rng(0)
    group, y = random.integers(0, 100, 1000), random.random(1000) < 0.02
    dataset = prepare({"x": np.arange(1000), "who": group}, y, task=task, groups="who")
    folds = folds_of(dataset, 5, 0)
    assert dataset.table.names == ("x",)
    assert len(set(zip(group, folds, strict=True))) == 100
    assert np.ptp(np.bincount(folds)) < 50
    assert np.bincount(folds, y).min() >= 1


def test_a_hold_out_leaves_a_row_on_each_side():
    assert [held_of(counting(2, [0, 1]), share, 0).sum() for share in (0.01, 0.99)] == [1, 1]
    assert not held_of(counting(1, [0]), 0.5, 0).any()


def test_bad_options_are_refused():
    dataset = counting(2, [0, 1])
    with pytest.raises(DataError, match="at least 2"):
        folds_of(dataset, 1, 0)
    with pytest.raises(DataError, match="seed"):
        folds_of(dataset, 2, None)
    with pytest.raises(DataError, match="between 0 and 1"):
        held_of(dataset, 1, 0)


def test_a_table_that_is_dealt_in_lots(monkeypatch):
    """Each of 10 lots is stratified by itself, and counts are still dealt as their copies are."""
    monkeypatch.setattr("dtcore.data.folds.LOT_ROWS", 300)
    random = np.random.default_rng(0)
    x, y, counts = random.random(1000), random.random(1000) < 0.2, np.repeat([1, 40], [950, 50])
    counted = deal_folds(prepare({"x": x}, y, task=None, sample_weight=counts), 5, 0)
    repeated = deal_folds(prepare({"x": x.repeat(counts)}, y.repeat(counts), task=None), 5, 0)
    for fold in range(5):
        held = counted.split(fold)[1].by_row(1000)
        copies = np.bincount(np.arange(1000).repeat(counts), repeated.of_row == fold)
        np.testing.assert_array_equal(held, copies)
        assert all(
            abs(held[y == label].sum() - counts[y == label].sum() / 5) <= 10 for label in (False, True)
        )
