"""Excel and Parquet."""

import datetime as dt
import io
from decimal import Decimal

import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

from dtcore import limits
from dtcore.data import as_table
from dtcore.errors import DataError

ROWS = [
    ["id", "x", "code", "day", "ok"],
    [1, 1 / 3, "007", dt.date(2024, 1, 5), "yes"],
    [2, 1e-12, "12", dt.date(2024, 2, 1), "no"],
    [3, None, "12", None, "no"],
]
EXPECTED = {name: list(cells) for name, *cells in list(zip(*ROWS, strict=True))[1:]}


def workbook(**sheets):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream, {"default_date_format": "dd/mm/yyyy"}) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for index, row in enumerate(rows):
                sheet.write_row(index + 1, 1, row)
    return stream.getvalue()


def test_a_sheet_with_a_title_behind_a_cover(read):
    data = workbook(cover=[["Made by", "us"]], empty=[], data=[["Title"], [], *ROWS], other=[["a"], [1]])
    table = read(data, "t.xlsx")
    assert table.to_dict() == EXPECTED
    assert "'data'" in table.notes[0]
    assert read(data, sheet="Other").to_dict() == read(data, sheet=4).to_dict() == {"a": [1]}
    for sheet, message in ("dta", "Did you mean 'data'"), ("empty", "is empty"), (0, "no sheet"):
        with pytest.raises(DataError, match=message):
            read(data, sheet=sheet)


def test_number_cells_are_not_read_as_texts_with_decimal_commas(read):
    table = read(workbook(s=[["a", "b", "c"], [1.234, "1.234", "0,5"], [2, "2", "1,5"]]))
    assert table.to_dict() == {"a": [1.234, 2], "b": [1234, 2], "c": [0.5, 1.5]}


def test_stray_text_is_placed_by_its_row(read):
    with pytest.raises(DataError, match="Row 6 of sheet 's': 'oops' in column 'a'"):
        read(workbook(s=[["a"], [1.5], [], [2], ["oops"]]))


def test_a_workbook_that_unpacks_too_far(read, monkeypatch):
    monkeypatch.setattr(limits, "FREELY_UNPACKED_BYTES", 100)
    monkeypatch.setattr(limits, "MAX_UNPACKING_RATIO", 1)
    with pytest.raises(DataError, match="once it is unpacked"):
        read(workbook(s=ROWS))


def test_a_cell_in_the_far_corner(read):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write("A1", "a")
        sheet.write("XFD1048576", "b")
    with pytest.raises(DataError, match=r"17,179,869,184 cells .* up to row 1,048,576 and column 16,384"):
        read(stream.getvalue())


def test_a_far_cell_with_only_a_format_is_no_cell(read):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        sheet.write_column("A1", ["a", 5])
        sheet.write_blank("XFD1048576", None, book.add_format({"bold": True}))
    assert read(stream.getvalue()).to_dict() == {"a": [5]}


def test_durations_and_times_of_day_are_seconds_and_old_dates_are_dates(read):
    stream = io.BytesIO()
    with xlsxwriter.Workbook(stream) as book:
        sheet = book.add_worksheet()
        columns = {"[h]:mm:ss": [0.25, 1.5, 800, -0.5], "hh:mm": [0, 0.5], "yyyy-mm-dd": [367, 45292]}
        for position, (form, days) in enumerate(columns.items()):
            sheet.write(0, position, "abc"[position])
            sheet.write_column(1, position, days, book.add_format({"num_format": form}))
    assert read(stream.getvalue()).to_dict() == {
        "a": [21_600, 129_600, 69_120_000, -43_200],
        "b": [0, 43_200, None, None],
        "c": [dt.date(1901, 1, 1), dt.date(2024, 1, 1), None, None],
    }


def test_a_number_cell_means_itself_to_a_tree_that_learned_decimal_commas(read):
    like = read("a;b\n1.200;x\n0,5;y\n").columns
    data = workbook(s=[["a", "b"], [1.234, "x"], [], [950, "y"]])
    assert read(data, like=like)["a"] == [1.234, None, 950]


def test_number_cells_teach_a_tree_no_decimal_mark(read):
    learned = read(workbook(s=[["a", "b"], [950, 0.5], [1.234, 2]]))
    assert learned["a"] == [950, 1.234]
    with pytest.raises(DataError, match="--decimal"):
        read("a;b\n1,234;2\n", like=learned.columns)


def test_a_percentage_in_text_is_never_taken_for_one_in_a_workbook(read):
    text, cells = "a,b\n5%,x\n", workbook(s=[["a", "b"], [0.05, "x"]])
    for learned, new in (text, cells), (cells, text):
        assert read(learned, like=read(learned).columns)["a"] == read(learned)["a"]
        with pytest.raises(DataError, match="not one of its numbers"):
            read(new, like=read(learned).columns)


def test_parquet_from_pandas_is_read_as_written(read):
    frame = pd.DataFrame(
        {
            "size": pd.Categorical(["small", "large"], ["small", "medium", "large"], ordered=True),
            "when": pd.to_datetime(["2024-01-01T10:00+05:30", None]),
            "y": ["no", "yes"],
        },
        pd.Index(["Ann", "Bo"], name="who"),
    )
    table = read(frame.to_parquet())
    assert table.names == ("who", "size", "when", "y")
    assert (table.column("size").kind, table["size"]) == ("ordinal", ["small", "large"])
    assert table.column("size").categories == ("small", "medium", "large")
    assert table["when"] == [dt.datetime(2024, 1, 1, 4, 30), None]


def test_parquet_from_arrow_and_polars(read):
    arrow, polars = io.BytesIO(), io.BytesIO()
    pq.write_table(
        pa.table({"a": pa.array([Decimal("0.10"), None], pa.decimal256(50, 2)), "b": ["07", "8"]}), arrow
    )
    assert read(arrow.getvalue(), numeric="b").to_dict() == {"a": [0.1, None], "b": [7, 8]}
    frame = pl.DataFrame({"e": pl.Series(["a", "b"], dtype=pl.Enum(["b", "a"])), "n": [None, 3]})
    frame.write_parquet(polars)
    table = read(polars.getvalue())
    assert (table.columns, table.to_dict()) == (as_table(frame).columns, frame.to_dict(as_series=False))


def test_parquet_keeps_its_types_and_not_the_index_of_pandas(read):
    data = pd.DataFrame(ROWS[1:], columns=ROWS[0], index=[5, 9, 2]).to_parquet()
    assert read(data).to_dict() == EXPECTED
    table = read(data, missing=["no", "3"], row_numbers=False)
    assert (table["id"], table["ok"]) == ([1, 2, None], ["yes", None, None])


@pytest.mark.parametrize(
    "data", [workbook(s=ROWS), pd.DataFrame({"a": [1]}).to_parquet()], ids=["excel", "parquet"]
)
def test_a_file_that_was_cut_short(read, data):
    with pytest.raises(DataError, match=r"not a workbook|damaged Parquet"):
        read(data[: len(data) // 2])
