import csv
import datetime as dt
import io

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtcore.errors import DataError
from dtcore.files import read_table, write_csv


def written(data, **options):
    stream = io.StringIO()
    write_csv(data, stream, **options)
    return stream.getvalue()


def test_columns_rows_and_dicts_give_the_same_text():
    columns = {
        "n": [1, None],
        "p": np.array([-0.25, np.nan]),
        "t": ["a,b", None],
        "d": [dt.date(2024, 1, 31), None],
        "b": [True, False],
    }
    rows = list(zip(*columns.values(), strict=True))
    expected = 'n,p,t,d,b\n1,-0.25,"a,b",2024-01-31,True\n,,,,False\n'
    assert written(columns) == written(rows, names=list(columns)) == expected
    assert written([dict(zip(columns, row, strict=True)) for row in rows]) == expected


@pytest.mark.parametrize("text", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\t1", "＝1", "-inf"])
def test_no_text_becomes_a_formula(text):
    assert list(csv.reader(io.StringIO(written({text: [text]})))) == [["'" + text]] * 2


def test_signs_and_numbers_stay_as_they_are():
    assert written({"a": ["+", "-", "-1", "a;=1", None]}) == 'a\n+\n-\n-1\n"a;=1"\n""\n'


@given(st.lists(st.tuples(st.text().map("x".__add__), st.floats(allow_nan=False)), min_size=1))
def test_the_csv_module_reads_it_back(rows):
    _, *read = csv.reader(io.StringIO(written(rows, names=["t", "x"]), newline=""))
    assert [(text, float(number)) for text, number in read] == rows


def test_a_table_through_a_binary_stream():
    stream = io.BytesIO()
    write_csv(read_table("fish"), stream)
    stream.seek(0)
    assert read_table(stream).to_dict() == read_table("fish").to_dict()


def test_no_rows_and_wrong_names():
    assert written([], names=["a", "b"]) == written({"a": [], "b": []}) == "a,b\n"
    with pytest.raises(DataError, match="1 names for 2 columns"):
        written([[1, 2]], names=["a"])
