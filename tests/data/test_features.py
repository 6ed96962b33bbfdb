import collections
import datetime as dt
import sqlite3
import subprocess
import sys
from decimal import Decimal

import duckdb
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.data import as_table
from dtcore.errors import DataError, DataTypeError
from tests.data.forms import FORMS, assert_same_table

MIXED = {
    "float": [1.5, None, -np.inf, np.inf],
    "int": [3, 1, None, 2**24 + 1],
    "text": ["é", "b", None, "B"],
    "bool": [True, None, False, True],
    "date": [dt.date(2024, 2, 29), None, dt.date(1969, 12, 31), dt.date(1500, 1, 1)],
    "time": [dt.datetime(2024, 1, 1, 1, 2, 3, 456789), dt.datetime(1969, 1, 1, 0, 0, 0, 1), None, None],
}
in_each_form = pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)


@in_each_form
def test_every_form_gives_the_same_table(form):
    table = as_table(form(MIXED))
    kinds = [column.time or column.kind for column in table.columns]
    assert kinds == ["numeric", "numeric", "categorical", "categorical", "date", "datetime"]
    assert table.column("text").categories == ("B", "b", "é")
    assert table.to_dict() == MIXED
    assert_same_table(table, as_table(MIXED))


@in_each_form
def test_measures_of_other_types_are_numbers(form):
    zone = dt.timezone(dt.timedelta(hours=8))
    table = as_table(
        form(
            {
                "money": [Decimal("1234567.89"), None, Decimal("0.30")],
                "wait": [dt.timedelta(days=1), dt.timedelta(milliseconds=-1500), None],
                "zoned": [dt.datetime(1970, 1, 1, 8, 0, 5, tzinfo=zone), None, None],
                "clock": [dt.time(1, 0, 1), None, dt.time(0)],
                "void": [None, None, None],
            }
        )
    )
    assert table["money"] == [1234567.89, None, 0.3]
    assert table["wait"] == [86400, -1.5, None]
    assert table.cells[2][0] == 5
    assert table["clock"] == [3601, None, 0]
    assert table["void"] == [None] * 3


@in_each_form
@pytest.mark.parametrize("n_rows", [50, 3000, 12_000])
def test_text_is_coded_in_sorted_order_at_any_size(form, n_rows):
    numbers = np.random.default_rng(0).integers(0, n_rows // 3, n_rows)
    texts = [f"{'aZé西😀'[number % 5]}{number}" if number else None for number in numbers.tolist()]
    table = as_table(form({"text": texts}))
    assert table.columns[0].categories == tuple(sorted(set(texts) - {None}))
    assert table["text"] == texts


@pytest.mark.parametrize("repeats", [1, 1000, 4000])
def test_declared_categories_keep_their_order(repeats):
    values, levels = ["low", None, "high"] * repeats, ["low", "mid", "high"]
    unordered = pd.DataFrame({"a": pd.Categorical(values, levels)})
    ordered = pd.DataFrame({"a": pd.Categorical(values, levels, ordered=True)})
    enum = pl.DataFrame({"n": range(len(values)), "a": pl.Series(values, dtype=pl.Enum(levels))})
    for table, kind in [
        (as_table(unordered), "categorical"),
        (as_table(pa.table(unordered)), "categorical"),
        (as_table(enum), "categorical"),
        (as_table(ordered, categorical="a"), "categorical"),
        (as_table(ordered), "ordinal"),
        (as_table(pa.table(ordered)), "ordinal"),
        (as_table(enum, ordinal=["a"]), "ordinal"),
        (as_table({"a": values}, ordinal={"a": levels}), "ordinal"),
    ]:
        column = table.column("a")
        assert (column.kind, column.categories, column.declared) == (kind, tuple(levels), True)
        assert table["a"] == values


@pytest.mark.parametrize("repeats", [1, 4000])
def test_a_polars_categorical_ignores_the_rest_of_its_pool(repeats):
    columns = {"a": ["z", None, "m"] * repeats, "b": ["q", "z", "a"] * repeats}
    assert_same_table(as_table(pl.DataFrame(columns).cast(pl.Categorical)), as_table(columns))


@pytest.mark.parametrize("repeats", [1, 6000])
@pytest.mark.parametrize("dtype", [pl.String, pl.Categorical, pl.Enum(["a"])])
def test_polars_names_are_not_patterns(dtype, repeats):
    values = ["a", None] * repeats
    frame = pl.DataFrame(
        {name: pl.Series(values, dtype=dtype) for name in ("^b$", "*")} | {"n": [1, None] * repeats}
    )
    assert as_table(frame).to_dict() == {"^b$": values, "*": values, "n": [1, None] * repeats}


def test_arrow_chunks_may_have_different_dictionaries():
    chunks = [pa.array(chunk).dictionary_encode() for chunk in (["b", "a"], ["c", None, "b"])]
    assert as_table(pa.table({"a": pa.chunked_array(chunks)}))["a"] == ["b", "a", "c", None, "b"]


@pytest.mark.parametrize("form", [pd.DataFrame, pl.DataFrame, pa.table])
def test_a_frame_with_no_rows_keeps_its_columns(form):
    frame = pa.table({**MIXED, "coded": pa.array(list("abab")).dictionary_encode()})[:0]
    frame = frame.to_pandas() if form is pd.DataFrame else form(frame)
    assert as_table(frame).shape == (0, 7)


def test_pandas_types_of_its_own():
    frame = pd.DataFrame(
        {
            "bins": pd.cut([1, 9], [0, 5, 10]),
            "month": pd.period_range("2024-01", periods=2, freq="M"),
            "sparse": pd.arrays.SparseArray([0.0, 2.0]),
            "text": pd.array(["a", None], dtype="string[python]"),
            "small": pd.array([None, 7], dtype="UInt8"),
            "gaps": pd.Series([pd.NA, pd.NaT], dtype=object),
        }
    )
    assert as_table(frame).to_rows() == [
        ["(0, 5]", dt.datetime(2024, 1, 1), 0, "a", None, None],
        ["(5, 10]", dt.datetime(2024, 2, 1), 2, None, 7, None],
    ]


def test_arrays_of_each_type():
    assert as_table(np.array([[1, "a"], [2.5, np.nan]], object)).to_rows() == [[1, "a"], [2.5, None]]
    assert as_table(np.array([["1"], ["b"]])).columns[0].categories == ("1", "b")
    assert as_table(np.array([[b"a"], [b"b"]])).columns[0].categories == ("a", "b")
    assert as_table(np.array([[True], [True]])).columns[0].categories == (True,)
    for values in ([[1], [2]], [["a"], ["b"]], [[True], [False]], [[0.5], [1.5]]):
        assert as_table(np.ma.array(values, mask=[[0], [1]])).to_rows() == [values[0], [None]]
    records = as_table(np.array([("a", 1.5)], dtype=[("name", "S1"), ("size", ">f8")]))
    assert records.to_dict() == {"name": ["a"], "size": [1.5]}
    assert records.cells[1].flags.aligned
    assert records.cells[1].dtype == np.float64


def test_rows_of_each_type():
    expected = {"a": [1, 2], "b": ["x", None]}
    row = collections.namedtuple("row", "a b")
    database = sqlite3.connect(":memory:")
    database.row_factory = sqlite3.Row
    query = "select 1 as a, 'x' as b union all select 2, null"
    assert as_table([{"a": 1, "b": "x"}, {"a": 2}]).to_dict() == expected
    assert as_table([row(1, "x"), row(2, None)]).to_dict() == expected
    assert as_table(database.execute(query)).to_dict() == expected
    assert as_table(duckdb.sql(query)).to_dict() == expected
    assert as_table(zip([1, 2], ["x", None], strict=True), feature_names=["a", "b"]).to_dict() == expected
    database.close()


def test_unnamed_columns_are_positional():
    assert [(column.name, column.positional) for column in as_table([[1, 2]]).columns] == [
        ("x0", True),
        ("x1", True),
    ]
    assert not as_table([[1]], feature_names=["a"]).columns[0].positional


def test_floats_are_not_copied():
    array = np.random.default_rng(0).random((50, 2))
    assert np.shares_memory(as_table(array).cells[1], array)
    for frame in (pd.DataFrame({"a": array[:, 0]}), pl.DataFrame({"a": array[:, 0]})):
        assert np.shares_memory(as_table(frame).cells[0], frame["a"].to_numpy())


@pytest.mark.parametrize(
    ("X", "categories"),
    [
        ([[1], [0], [None]], (0, 1)),
        (np.array([[1.0], [-0.0], [np.nan]]), (0.0, 1.0)),
        (as_table(np.array([[1.0], [2.5], [np.nan]])), (1, 2.5)),
        (pl.DataFrame({"a": [2**60, None, 2**60 + 1]}), (2**60, 2**60 + 1)),
        (pd.DataFrame({"a": pd.array([2**60, None, 2**60 + 1])}), (2**60, 2**60 + 1)),
        ([[2**70], [None], [2**70 + 1]], (2**70, 2**70 + 1)),
        (np.array([[-128], [127]], np.int8), (-128, 127)),
        ([["5more"], [4], [2]], (2, 4, "5more")),
        (np.array([["2024-01-02"]], "M8[ns]"), (dt.datetime(2024, 1, 2),)),
    ],
)
def test_values_made_categorical_keep_their_types(X, categories):
    assert repr(as_table(X, categorical="all").columns[0].categories) == repr(categories)


def test_options_take_names_positions_and_masks():
    frame = pd.DataFrame({"id": [1], "Zip Code": [2], "n": [3]})
    for chosen in (["zip code"], [1], [-2], "Zip Code", np.array([False, True, False])):
        table = as_table(frame, categorical=chosen, ignore=0)
        assert [(column.name, column.kind) for column in table.columns] == [
            ("Zip Code", "categorical"),
            ("n", "numeric"),
        ]
    assert as_table(pd.DataFrame({1: [1], 2: [2]}), ignore=[1]).names == ("2",)


def test_an_ignored_column_is_not_read():
    assert as_table({"a": [1], "junk": [[1, 2]]}, ignore="junk").names == ("a",)


@pytest.mark.parametrize(
    ("X", "options", "cause"),
    [
        ([[1, 2], [3]], {}, "row 1 has 1"),
        ({"a": [1, 2], "b": [1]}, {}, "differ in length"),
        ([1, 2], {}, "flat list"),
        (np.zeros(2), {}, "flat list"),
        (np.zeros((1, 1, 1)), {}, "2 dimensions"),
        ([{"a": 1}, [1]], {}, "mixes rows"),
        ({"a": np.zeros((2, 2))}, {}, "one column of values"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), {}, "named 'a'"),
        ({1: [1], "1": [2]}, {}, "named '1'"),
        (np.array([[1j]]), {}, "Complex data"),
        ({"age": [1.5, "?", 3]}, {}, r"'age' mixes the number 1.5 with '\?'"),
        ({"day": [dt.date(2024, 1, 1), 3]}, {}, "'day' mixes"),
        ([[1, 2]], {"feature_names": ["a"]}, "1 names, but X has 2"),
        ({"size": [1]}, {"ignore": ["sise"]}, "Did you mean 'size'"),
        ([[1]], {"categorical": [1]}, "position 1"),
        ({"a": ["lo", "hgih"]}, {"ordinal": {"a": ["lo", "high"]}}, "'hgih'"),
        ({"a": ["lo"]}, {"ordinal": {"a": ["lo", "lo"]}}, "distinct"),
        ({"a": ["lo"]}, {"ordinal": ["a"]}, "no order of its own"),
        ({"a": [1]}, {"ordinal": ["a"], "categorical": ["a"]}, "both"),
    ],
)
def test_bad_tables_are_refused_with_the_cause(X, options, cause):
    with pytest.raises(DataError, match=cause):
        as_table(X, **options)


def test_wrong_types_are_refused_with_the_cause():
    for X, cause in [
        ("iris.csv", "read_table"),
        (None, "NoneType"),
        ([{1, 2}], "cannot be a set"),
        (pl.DataFrame({"tags": [[1], [2]]}), "'tags' holds a list"),
        (pa.table({"tags": [{"a": 1}]}), "'tags' holds a dict"),
        ({"a": {0: 1}}, "'a' must be a list"),
    ]:
        with pytest.raises(DataTypeError, match=cause):
            as_table(X)
    with pytest.raises(DataTypeError, match="lowest first"):
        as_table({"a": ["x"]}, ordinal={"a": {"x", "y"}})


@given(st.lists(st.none() | st.integers(-5, 5) | st.integers() | st.floats(allow_nan=False), min_size=1))
def test_numbers_made_categorical_decode_to_themselves(numbers):
    table = as_table({"a": numbers}, categorical="all")
    assert table["a"] == numbers
    assert list(table.columns[0].categories) == sorted(set(numbers) - {None})


def test_plain_input_imports_no_heavy_library():
    script = (
        "import sys; from dtcore.data import prepare; prepare([[1, 'a']], [0], task='classification');"
        "print({'pandas', 'polars', 'pyarrow', 'narwhals', 'numba'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"
