"""A sheet of an Excel or OpenDocument workbook, by fastexcel."""

import io
import zipfile
from collections.abc import Iterator
from typing import Any

import fastexcel
import numpy as np
import polars as pl

from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.errors import DataError, suggest
from dtcore.files.grid import Grid, text_column
from dtcore.files.header import SAMPLE_ROWS, find_start
from dtcore.files.options import SHEET, Options
from dtcore.files.source import File, check_unpacked

_DAY_ZERO = "1899-12-31 "
"""The date that comes with a cell which holds only a time of day."""


def read_excel(file: File, options: Options, notes: list[str]) -> Grid:
    data = file.data[:]
    try:
        if data.startswith(b"PK"):
            check_unpacked(
                sum(entry.file_size for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()), len(data)
            )
        book = fastexcel.read_excel(data)
        for name, frame in _sheets(book, options):
            columns = [text_column(series) for series in frame.get_columns()]
            filled = np.zeros(frame.height, np.bool_)
            for column in columns:
                filled |= column.codes >= 0
            filled[: options.skip or 0] = False
            if filled.any():
                break
        else:
            raise DataError("It is empty." if options.sheet is None else f"Sheet {options.sheet!r} is empty.")
    except (fastexcel.FastExcelError, zipfile.BadZipFile) as error:
        cause = str(error).splitlines()[0]
        raise DataError(
            f"It is not a workbook that can be read ({cause}). Save it again, with no password."
        ) from error
    if options.sheet is None and len(book.sheet_names) > 1:
        notes.append(f"Read the sheet {name!r}, of {len(book.sheet_names)}; {SHEET} overrides that.")

    rows = np.flatnonzero(filled)
    sample = [
        [column.categories[code] if code >= 0 else "" for code in column.codes[rows[:SAMPLE_ROWS]]]
        for column in columns
    ]
    head = list(map(list, zip(*sample, strict=True)))
    start, has_header = find_start(head, options, notes)
    rows = rows[start + has_header :]
    return Grid(
        head[start] if has_header else None,
        [column.take(rows) for column in columns],
        lambda row: f"Row {rows[row] + 1} of sheet {name!r}",
        ".",
    )


def _sheets(book: Any, options: Options) -> Iterator[tuple[str, pl.DataFrame]]:
    """The sheet that was asked for, or else each visible one, as texts."""
    names = book.sheet_names
    if options.sheet is not None:
        position = Matcher(names).find(str(options.sheet))
        if position == NO_MATCH and str(options.sheet).isdecimal():
            position = int(options.sheet) - 1
        if not 0 <= position < len(names):
            raise DataError(f"There is no sheet {options.sheet!r}. {suggest(str(options.sheet), names)}")
        names = [names[position]]
    for name in names:
        sheet = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="string")
        if sheet.width and (sheet.visible == "visible" or options.sheet is not None):
            exact = book.load_sheet(name, header_row=None, skip_rows=0, dtypes="float").to_polars()
            yield name, pl.DataFrame(list(map(_with_all_digits, sheet.to_polars(), exact)))


def _with_all_digits(texts: pl.Series, numbers: pl.Series) -> pl.Series:
    """As text, fastexcel rounds numbers to nine decimals."""
    rounded = (texts.cast(pl.Float64, strict=False) != numbers).fill_null(False)
    return numbers.cast(pl.String).zip_with(rounded, texts.str.strip_prefix(_DAY_ZERO)).alias(texts.name)
