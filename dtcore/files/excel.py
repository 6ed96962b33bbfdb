"""A sheet of an Excel or OpenDocument workbook, by fastexcel."""

import io
import re
import zipfile
import zlib
from functools import cache, reduce
from math import prod
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from dtcore import limits
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.data.values import Coded
from dtcore.errors import DataError, suggest
from dtcore.files.dates import SECONDS_A_DAY
from dtcore.files.grid import Grid, text_column
from dtcore.files.header import SAMPLE_ROWS, find_start
from dtcore.files.options import SHEET, Options
from dtcore.files.source import File, check_unpacked

_STATED_CORNER = re.compile(rb'<dimension ref="[A-Z0-9]+:([A-Z]{1,3})([0-9]{1,9})"')
_FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})([0-9]{1,9})"[^<>]*(?<!/)><(?!/c>)')
_SMALLER = 10
"""A sheet with this many times fewer cells than the largest is not the table."""
_EARLY_DATE = r"^(18\d\d|19[0-4]\d)-\d\d-\d\d \d\d:"
"""As text, a time of day or a duration looks like a date soon after 1899."""


def read_excel(file: File, options: Options, notes: list[str]) -> Grid:
    data = file.data[:]
    try:
        if data.startswith(b"PK"):
            _check_size(data)
        book = fastexcel.read_excel(data)
        name = _choose_sheet(book, options, notes)
        columns = _read_sheet(book, name, "," in options.learned["decimal"])
    except (fastexcel.FastExcelError, zipfile.BadZipFile, zlib.error, RuntimeError) as error:
        cause = str(error).splitlines()[0]
        raise DataError(f"It is not a workbook ({cause}). Save it again, with no password.") from error

    rows = np.flatnonzero(np.any([column.codes >= 0 for column in columns], axis=0))
    rows = rows[rows >= (options.skip or 0)]
    if not len(rows):
        raise DataError(f"Sheet {name!r} is empty.")
    sample = [column.take(rows[:SAMPLE_ROWS]).user_values() for column in columns]
    head = [[cell or "" for cell in row] for row in zip(*sample, strict=True)]
    start, has_header = find_start(head, options, notes)
    # Each row gets a prediction, even one whose values are all missing.
    rows = np.arange(rows[start] + has_header, rows[-1] + 1) if options.like else rows[start + has_header :]
    header, body = head[start] if has_header else None, (column.take(rows) for column in columns)
    return Grid(
        header, list(body), lambda row: f"Row {rows[row] + 1} of sheet {name!r}", has_number_cells=True
    )


def _check_size(data: bytes) -> None:
    """A sheet is read as a full rectangle, so one cell in its far corner would take all memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        check_unpacked(sum(entry.file_size for entry in archive.infolist()), len(data))
        for name in archive.namelist():
            with archive.open(name) as part:
                head = part.read(io.DEFAULT_BUFFER_SIZE)
                # The size that a sheet states also spans the cells that have only a format.
                if prod(_extent(_STATED_CORNER, head)) > limits.MAX_SHEET_CELLS:
                    width, height = _extent(_FILLED_CELL, head + part.read())
                    advice = f"Delete what lies beyond the table, up to row {height:,} and column {width:,}."
                    limits.check_limit(width * height, limits.MAX_SHEET_CELLS, "cells in a sheet", advice)


def _extent(cells: re.Pattern[bytes], sheet: bytes) -> tuple[int, int]:
    width = height = 0
    for cell in cells.finditer(sheet):
        width = max(width, reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, cell[1], 0))
        height = max(height, int(cell[2]))
    return width, height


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


def _read_sheet(book: fastexcel.ExcelReader, name: str, expects_commas: bool) -> list[Coded]:
    """Each column as texts, from the sheet's first row on."""

    @cache
    def read_as(dtype: Any, top: int = 0, n_rows: int | None = None) -> pl.DataFrame:
        return book.load_sheet(name, header_row=None, skip_rows=top, n_rows=n_rows, dtypes=dtype).to_polars()

    columns = []
    for at, (texts, exact) in enumerate(zip(read_as("string"), read_as("float"), strict=True)):
        if len(early := texts.str.contains(_EARLY_DATE).arg_true()):
            # Only the type that fastexcel gives a single cell tells a duration of a day or more from a date.
            lengths = read_as("duration").to_series(at).dt.total_milliseconds()
            is_duration = read_as(None, early[0], 1).dtypes[at] == pl.Duration
            rows = (lengths.is_not_null() if is_duration else lengths < 1000 * SECONDS_A_DAY).arg_true()
            texts = texts.scatter(rows, list(map(_clock, lengths[rows])))
        # As text, fastexcel rounds numbers to nine decimals.
        is_rounded = (texts.cast(pl.Float64, strict=False) != exact).fill_null(False)
        columns.append(exact.cast(pl.String).zip_with(is_rounded, texts))
    if expects_commas or any(texts.str.contains(r"\d,\d").any() for texts in columns):
        # The number 1.234 must not pass for a text with a thousands point. Only numbers can be read as booleans.
        columns = [
            texts.str.replace(r"^(-?[1-9]\d{0,2}\.\d{3})$", "${1}0").zip_with(truths.is_not_null(), texts)
            for texts, truths in zip(columns, read_as("boolean"), strict=True)
        ]
    return list(map(text_column, columns))


def _clock(milliseconds: int) -> str:
    minutes, rest = divmod(abs(milliseconds), 60_000)
    seconds = f"{rest / 1000:06.3f}".removesuffix(".000")
    return f"{'-' * (milliseconds < 0)}{minutes // 60:02}:{minutes % 60:02}:{seconds}"
