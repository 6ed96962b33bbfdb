import datetime as dt
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pytest
from numpy import nan
from numpy.testing import assert_array_equal

from dtcore.data import Column, as_table, encode, encode_target, prepare
from dtcore.errors import DataError
from tests.data.forms import FORMS

SIZE = Column("size", "numeric")
DAY = Column("day", "numeric", time="date")
COLOUR = Column("colour", "categorical", ("red", "blue"))
few_or_many_rows = pytest.mark.parametrize("n_rows", [1, 20])


@few_or_many_rows
@pytest.mark.parametrize("form", FORMS.values(), ids=FORMS)
def test_columns_and_values_match_by_name(form, n_rows):
    columns = {
        " Colour": ["blue", "RED ", None, "pink"] * n_rows,
        "other": [0] * 4 * n_rows,
        "day": [dt.date(1970, 1, 2), None, None, None] * n_rows,
        "size": [1.5, None, np.inf, 4.0] * n_rows,
    }
    encoded = encode(form(columns), (SIZE, COLOUR, DAY))
    assert_array_equal(
        encoded.cells, [[1.5, 1, 86400], [nan, 0, nan], [np.inf, nan, nan], [4, nan, nan]] * n_rows
    )
    assert encoded.unseen == {"colour": n_rows}
    assert encoded.cells.flags.forc


@few_or_many_rows
@pytest.mark.parametrize(
    ("categories", "value", "position"),
    [
        ((0, 1), 1.0, 1),
        ((0, 1), "1", 1),
        ((0, 1), " 1.0", 1),
        ((0.1, 0.2), Decimal("0.2"), 1),
        ((0.1, 0.2), np.float32(0.2), 1),
        (("0", "1"), 1.0, 1),
        (("007", "7"), 7, 1),
        (("006", "007"), 7, 1),
        (("007", "07"), 7, nan),
        (("006", "007"), "7", nan),
        ((2**60, 2**60 + 1), str(2**60 + 1), 1),
        ((False, True), "TRUE", 1),
        (("FALSE", "TRUE"), True, 1),
        ((False, True), 0, 0),
        ((dt.date(2024, 1, 2),), "2024-01-02", 0),
        ((dt.date(2024, 1, 2),), np.datetime64("2024-01-02T00:00", "ns"), 0),
        (("2024-01-02",), dt.datetime(2024, 1, 2), 0),
        (("ab", "AB"), "AB ", 1),
        (("ab", "AB"), "Ab", nan),
        ((), "a", nan),
    ],
)
def test_values_match_across_harmless_differences(categories, value, position, n_rows):
    encoded = encode([[value]] * n_rows, [Column("a", "categorical", categories)])
    assert_array_equal(encoded.cells, [[position]] * n_rows)
    assert encoded.unseen == ({"a": n_rows} if np.isnan(position) else {})


@few_or_many_rows
def test_text_may_stand_for_numbers_and_dates(n_rows):
    rows = [[" 1e3", "1970-01-02"], ["", "1970-01-01T01:00:00+01:00"], [2, None]] * n_rows
    assert_array_equal(encode(rows, (SIZE, DAY)).cells, [[1000, 86400], [nan, 0], [2, nan]] * n_rows)


@few_or_many_rows
@pytest.mark.parametrize(
    ("column", "value", "cause"),
    [
        (SIZE, "big", "'size' must hold numbers, but it holds 'big'"),
        (SIZE, np.datetime64("2024-01-02"), "'size' must hold numbers"),
        (DAY, "1/2/2024", "'day' must hold dates.*'1/2/2024'"),
        (DAY, 20240102, "'day' must hold dates.*20240102"),
    ],
)
def test_a_value_of_the_wrong_sort_is_named(column, value, cause, n_rows):
    with pytest.raises(DataError, match=cause):
        encode({column.name: np.array([value] * n_rows)}, [column])


def test_an_array_of_floats_is_passed_through():
    array = np.arange(6.0).reshape(3, 2)
    assert encode(array, (SIZE, DAY)).cells is array
    for other in (array[::2], array.astype(np.float32), array.astype(">f8"), array.astype(int)):
        cells = encode(other, (SIZE, SIZE)).cells
        assert (cells.dtype, cells.flags.forc, cells.tolist()) == (np.float64, True, other.tolist())
    assert_array_equal(encode(np.ma.array([[1.0, 2.0]], mask=[[0, 1]]), (SIZE, DAY)).cells, [[1, nan]])


@pytest.mark.parametrize(
    "row",
    [
        {"colour": "blue", "size": 2},
        [2, "blue"],
        (2, "blue"),
        np.array([2, "blue"]),
        pd.Series({"colour": "blue", "size": 2}),
        pd.DataFrame([[2, "blue"]]),
        as_table([[2, "blue"]]),
    ],
)
def test_one_row_in_any_form(row):
    assert encode(row, (SIZE, COLOUR)).cells.tolist() == [[2, 1]]


def test_flat_values_are_rows_of_a_tree_with_one_column():
    for values in ([1, 2], np.array([1, 2]), pd.Series([1, 2]), pl.Series("size", [1, 2])):
        assert encode(values, [SIZE]).cells.tolist() == [[1], [2]]


def test_no_rows():
    for X in ([], np.empty((0, 2)), pd.DataFrame({"size": [], "colour": []})):
        assert encode(X, (SIZE, COLOUR)).cells.shape == (0, 2)


def test_a_positional_tree_takes_any_names():
    columns = as_table([[0, 0]]).columns
    assert encode(pd.DataFrame({"b": [1], "a": [2]}), columns).cells.tolist() == [[1, 2]]


def test_rows_without_names_may_still_hold_what_the_fit_left_out():
    rows = [[10, 1, 2, "yes"]]
    columns = prepare(rows, -1, task="classification", ignore=[0]).table.columns
    assert encode(rows, columns).cells.tolist() == encode([[1, 2]], columns).cells.tolist() == [[1, 2]]
    with pytest.raises(DataError, match="3 columns, but the tree expects 2"):
        encode([[10, 1, 2]], columns)


def test_a_column_that_is_not_needed_must_be_there_but_is_not_read():
    needed = np.array([False, True])
    assert_array_equal(
        encode({"size": "?", "colour": "red"}, (SIZE, COLOUR), needed=needed).cells, [[nan, 0]]
    )
    with pytest.raises(DataError, match="lacks the column 'size'"):
        encode({"colour": "red"}, (SIZE, COLOUR), needed=needed)


@pytest.mark.parametrize(
    ("X", "names", "cause"),
    [
        ({"sise": 1}, ["size"], "lacks the column 'size'. Did you mean 'sise'"),
        ({}, ["a", "b"], "lacks the columns 'a', 'b'"),
        ({"a": 1}, ["a", "A"], "lacks the column 'A'"),
        ({"Ab": 1}, ["ab", "AB"], "lacks the columns"),
        ({"Ab": 1, "AB": 2}, ["ab"], "lacks the column 'ab'"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), ["a"], "named 'a'"),
        (np.zeros((1, 3)), ["a", "b"], "3 columns, but the tree expects 2"),
    ],
)
def test_columns_that_do_not_line_up_are_named(X, names, cause):
    with pytest.raises(DataError, match=cause):
        encode(X, [Column(name, "numeric") for name in names])


def test_a_validation_target():
    codes = encode_target(pd.Series(["blue", None, "pink", "Red"]), COLOUR)
    assert (codes.dtype, codes.tolist()) == (np.int32, [1, -1, -1, 0])
    assert_array_equal(encode_target([1, None], SIZE), [1, nan])
