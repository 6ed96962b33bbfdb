"""Excel and Parquet."""

import datetime as dt
import io

import pandas as pd
import pytest
import xlsxwriter

from dtcore import limits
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
    with pytest.raises(DataError, match="Row 6 of sheet 's': column 'a' holds numbers"):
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
    with pytest.raises(DataError, match=r"17,179,869,184 cells .* up to cell XFD1048576"):
        read(stream.getvalue())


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
