"""A sheet of an Excel or OpenDocument workbook, by fastexcel."""

import io
import re
import zipfile
import zlib
from functools import reduce
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from dtcore import limits
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.data.values import Coded
from dtcore.errors import DataError, suggest
from dtcore.files.grid import Grid, text_column
from dtcore.files.header import SAMPLE_ROWS, find_start
from dtcore.files.options import SHEET, Options
from dtcore.files.source import File, check_unpacked

_LAST_CELL = re.compile(rb'<dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,9})"')
_SHEET_HEAD_BYTES = 4096
_SMALLER = 10
"""A sheet with this many times fewer cells than the largest is not the table."""
_DAY_ZERO = "1899-12-31 "
"""The date that comes with a cell which holds only a time of day."""


def read_excel(file: File, options: Options, notes: list[str]) -> Grid:
    data = file.data[:]
    try:
        if data.startswith(b"PK"):
            _check_size(data)
        book = fastexcel.read_excel(data)
        name = _choose_sheet(book, options, notes)
        columns = _read_sheet(book, name)
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise DataError(
            f"It is not a workbook that can be read ({cause}). Save it again, with no password."
        ) from error

    rows = np.flatnonzero(np.any([column.codes >= 0 for column in columns], axis=0))
    rows = rows[rows >= (options.skip or 0)]
    if not len(rows):
        raise DataError(f"Sheet {name!r} is empty.")
    sample = [column.take(rows[:SAMPLE_ROWS]).user_values() for column in columns]
    head = [[cell or "" for cell in row] for row in zip(*sample, strict=True)]
    start, has_header = find_start(head, options, notes)
    rows = rows[start + has_header :]
    return Grid(
        head[start] if has_header else None,
        [column.take(rows) for column in columns],
        lambda row: f"Row {rows[row] + 1} of sheet {name!r}",
    )


def _check_size(data: bytes) -> None:
    """A sheet is read as a full rectangle, so one cell in its far corner would take all memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(entry.file_size for entry in archive.infolist()), len(data))
        for name in archive.namelist():
            with archive.open(name) as part:
                corner = _LAST_CELL.search(part.read(_SHEET_HEAD_BYTES))
            if corner:
                width = reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, corner[1], 0)
                advice = (
                    f"Delete what lies beyond the table, up to cell {corner[1].decode()}{int(corner[2])}."
                )
                limits.check_limit(width * int(corner[2]), limits.MAX_SHEET_CELLS, "cells in a sheet", advice)


def _choose_sheet(book: fastexcel.ExcelReader, options: Options, notes: list[str]) -> str:
    names = book.sheet_names
    if options.sheet is not None:
        position = Matcher(names).find(str(options.sheet))
        if position == NO_MATCH and str(options.sheet).isdecimal():
            position = int(options.sheet) - 1
        if not 0 <= position < len(names):
            raise DataError(f"There is no sheet {options.sheet!r}. {suggest(str(options.sheet), names)}")
        return names[position]
    if len(names) == 1:
        return names[0]
    sheets = (book.load_sheet(name, header_row=None, dtypes="string") for name in names)
    shapes = {sheet.name: (sheet.height, sheet.width) for sheet in sheets if sheet.visible == "visible"}
    if not shapes:
        raise DataError(f"It has no visible sheet. Name one with {SHEET}.")
    # A cover, a summary or a list of the columns' meanings is much smaller or narrower than the data.
    most_cells = max(height * width for height, width in shapes.values())
    large = [name for name, (height, width) in shapes.items() if _SMALLER * height * width >= most_cells]
    name = max(large, key=lambda name: shapes[name][1])
    notes.append(f"Read the sheet {name!r}, of {len(names)}; {SHEET} overrides that.")
    return name


def _read_sheet(book: fastexcel.ExcelReader, name: str) -> list[Coded]:
    """Each column as texts, from the sheet's first row on."""

    def read_as(dtype: Any) -> pl.DataFrame:
        return book.load_sheet(name, header_row=None, skip_rows=0, dtypes=dtype).to_polars()

    # As text, fastexcel rounds numbers to nine decimals.
    columns = [
        exact.cast(pl.String).zip_with(
            (texts.cast(pl.Float64, strict=False) != exact).fill_null(False),
            texts.str.strip_prefix(_DAY_ZERO),
        )
        for texts, exact in zip(read_as("string"), read_as("float"), strict=True)
    ]
    if any(texts.str.contains(r"\d,\d").any() for texts in columns):
        # Beside texts with decimal commas, the number 1.234 must not pass for a text with a thousands point.
        # Only number cells can be read as booleans.
        columns = [
            texts.str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", "${1}0").zip_with(truths.is_not_null(), texts)
            for texts, truths in zip(columns, read_as("boolean"), strict=True)
        ]
    return list(map(text_column, columns))
