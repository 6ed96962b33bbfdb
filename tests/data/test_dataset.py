import datetime as dt

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from dtcore import limits
from dtcore.data import as_table, prepare
from dtcore.errors import DataError
from tests.data.forms import FORMS, assert_same_table

X = {"a": [1, 2, 3]}


def classes(X, y, **options):
    return prepare(X, y, task="classification", **options)


@pytest.mark.parametrize(
    "holder",
    [
        list,
        tuple,
        iter,
        np.array,
        pd.Series,
        pd.Index,
        pl.Series,
        pa.array,
        lambda y: [[label] for label in y],
        lambda y: np.array(y)[:, None],
        lambda y: pd.DataFrame({"label": y}),
        lambda y: pl.LazyFrame({"label": y}),
        lambda y: as_table({"label": y}, categorical="all"),
    ],
)
@pytest.mark.parametrize(
    "labels", [(-1, 7), (False, True), ("007", "no"), (1.0, 2.0), (dt.date(2020, 1, 1), dt.date(2021, 1, 1))]
)
def test_labels_keep_their_type_in_any_holder(holder, labels):
    dataset = classes(X, holder([labels[1], labels[0], labels[1]]))
    assert repr(dataset.target.categories) == repr(labels)
    assert dataset.y.dtype == np.int32
    assert dataset.y.tolist() == [1, 0, 1]


def test_declared_classes_keep_their_order_and_name():
    dataset = classes(X, pd.Series(pd.Categorical(["a", "z", "a"], ["z", "m", "a"], True), name="grade"))
    target = dataset.target
    assert (target.name, target.kind, target.categories) == ("grade", "categorical", ("z", "m", "a"))


def test_column_options_reach_a_named_target():
    table = {**X, "y": [0.5, 1.5, 0.5]}
    assert classes(table, "y", categorical="y").target.categories == (0.5, 1.5)
    assert classes(table, "y", ordinal={"y": [1.5, 0.5]}).target.categories == (1.5, 0.5)


def test_whole_numbers_of_a_table_are_integer_classes():
    assert repr(classes(as_table({**X, "y": [1.0, 0.0, 1.0]}), "y").target.categories) == "(0, 1)"


@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_named_columns_leave_the_features(form):
    table = form({**X, "y": ["p", "q", "p"], "w": [1, 2, 3], "sex": ["f", "m", "f"], "cost": [7, 8, 9]})
    dataset = classes(table, "y", sample_weight="w", extra={"group": "sex", "cost": np.array([4, 5, 6])})
    assert dataset.table.names == ("a",)
    assert dataset.weights.tolist() == [1, 2, 3]
    assert {name: values.tolist() for name, values in dataset.extra.items()} == {
        "group": ["f", "m", "f"],
        "cost": [4, 5, 6],
    }


def test_an_extra_column_cannot_be_written_through():
    costs = np.ones(3)
    assert not classes(X, [0, 1, 0], extra={"cost": costs}).extra["cost"].flags.writeable
    assert costs.flags.writeable


def test_rows_without_a_target_or_weight_change_nothing():
    clean = classes({"n": [1, 2], "t": ["b", "d"]}, [0, 1], sample_weight=[0.1, 0.3], extra={"g": [1, 2]})
    padded = classes(
        {"n": ["junk", 1, 9, 2], "t": ["a", "b", "c", "d"]},
        [0.5, 0, None, 1],
        sample_weight=[0, 0.1, 50, 0.3],
        extra={"g": [0, 1, 0, 2]},
    )
    assert_same_table(padded.table, clean.table)
    assert padded.target == clean.target
    assert (padded.y.tolist(), padded.extra["g"].tolist()) == ([0, 1], [1, 2])
    assert padded.weights.tolist() == clean.weights.tolist() == pytest.approx([0.5, 1.5])


def test_weights_are_scaled_only_where_they_cannot_be_counts():
    given = np.array([0.1, 0.2, 0.3])
    assert classes(X, [0, 1, 0], sample_weight=given).weights == pytest.approx([0.5, 1, 1.5])
    assert given.tolist() == [0.1, 0.2, 0.3]
    assert classes(X, [0, 1, 0], sample_weight=[2, 2, 2]).weights.tolist() == [2, 2, 2]
    for uniform in ([1, 1, 1], [0.05] * 3, [True, False, True]):
        assert classes(X, [0, 1, 0], sample_weight=uniform).weights is None


def test_a_regression_target_is_floats():
    for y in ([1, None, 0], [True, None, False], pd.Categorical([1, None, 0]), pl.Series([1, None, 0])):
        dataset = prepare(X, y, task="regression")
        assert (dataset.target.kind, dataset.y.dtype, dataset.y.tolist()) == ("numeric", np.float64, [1, 0])


@pytest.mark.parametrize(
    ("table", "y", "options", "cause"),
    [
        ([], [], {}, "empty"),
        (pd.DataFrame({"a": []}), [], {}, "empty"),
        (X, "a", {}, "no feature columns"),
        (X, None, {}, "y is None"),
        (X, "b", {}, "no column 'b'"),
        (X, [0, 1], {}, "2 values, but X has 3 rows"),
        (X, np.zeros((3, 2)), {}, "2 columns"),
        (X, [None, np.nan, None], {}, "missing in all rows"),
        (X, [0.5, 1, 2], {}, "continuous.*regression recipe"),
        (X, np.array([0.5, 1, "a"], object), {}, "continuous"),
        (X, [np.inf, 1, 2], {}, "holds inf"),
        (X, [0, 1, 0], {"sample_weight": [1, -1, 1]}, "row 1 is negative"),
        (X, [0, 1, 0], {"sample_weight": [1, 1, None]}, "row 2 is missing"),
        (X, [0, 1, 0], {"sample_weight": [np.inf, 1, 1]}, "row 0 is infinite"),
        (X, [0, 1, 0], {"sample_weight": ["a", 1, 1]}, "holds 'a'"),
        (X, [0, 1, 0], {"sample_weight": [0, 0, 0]}, "weight of zero"),
        (X, [0, 1, 0], {"sample_weight": [1]}, "sample_weight has 1 values"),
        (X, [0, 1, 0], {"extra": {"g": [1]}}, r"extra\['g'\] has 1 values"),
        (X, ["a", "b", "c"], {"task": "regression"}, "numeric target.*'a'"),
        (X, np.arange(3).astype("M8[D]"), {"task": "regression"}, "holds dates"),
        (X, [1, -np.inf, 2], {"task": "regression"}, "infinite"),
        (X, [1, 1e151, 2], {"task": "regression"}, "Rescale"),
        (X, [0, 1e-200, 0], {"task": "regression"}, "differ by less.*Rescale"),
        (X, [0, 1, 0], {"task": "ranking"}, "'ranking'"),
    ],
)
def test_bad_input_is_refused_with_the_cause(table, y, options, cause):
    with pytest.raises(DataError, match=cause):
        prepare(table, y, **{"task": "classification", **options})


def test_input_past_a_limit_is_refused(monkeypatch):
    with pytest.raises(DataError, match="rows in the table"):
        classes(np.broadcast_to(0.0, (limits.MAX_ROWS + 1, 2)), [0])
    with pytest.raises(DataError, match="columns in the table"):
        classes(np.broadcast_to(0.0, (1, limits.MAX_COLUMNS + 1)), [0])
    ids = np.arange(limits.MAX_CLASSES + 1)
    with pytest.raises(DataError, match="classes in the target"):
        classes(ids[:, None], ids)
    with pytest.raises(DataError, match="a class and a category of column 'id'"):
        classes({"id": ids}, ids % 10_000, categorical="all")
    monkeypatch.setattr(limits, "MAX_CATEGORIES", 2)
    with pytest.raises(DataError, match="3 categories in column 'a'"):
        classes(X, [0, 1, 0], categorical="all")


def test_large_input_that_users_bring_is_taken():
    ids = np.arange(2_000_000)
    assert len(classes({"id": ids}, ids % 100, categorical="all").table.columns[0].categories) == len(ids)
    assert len(classes({"zip": ids % 50_000}, ids % 10_000, categorical="all").target.categories) == 10_000
    assert len(classes(np.broadcast_to(0.0, (10_000_000, 20)), np.zeros(10_000_000, bool))) == 10_000_000
