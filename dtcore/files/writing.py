"""The one CSV writer: numbers stay numbers, and no text becomes a formula in a spreadsheet."""

import io
import re
from collections.abc import Iterable, Mapping, Sequence
from typing import IO, TYPE_CHECKING, Any

import numpy as np

from dtcore.data import Table
from dtcore.data.libraries import read_values
from dtcore.data.sources import open_source
from dtcore.data.values import Measures
from dtcore.errors import DataError
from dtcore.files.numbers import is_plain

if TYPE_CHECKING:
    import polars as pl

_BLOCK_CELLS = 1_000_000
_starts_formula = re.compile(r"[\t\r]|\s*[=+\-@＝＋－＠].", re.DOTALL).match
"""A sign alone, as the classes + and - are, starts nothing."""
_needs_quotes = re.compile(r'[",;\t\r\n]|^\s|\s$').search
"""In many countries a spreadsheet splits at semicolons, which would start a new cell inside a text."""


def write_csv(
    data: Table | Mapping[str, Any] | Iterable[Any],
    stream: IO[Any],
    *,
    names: Sequence[str] | None = None,
    header: bool = True,
) -> None:
    """Write a header and rows to a text or binary stream.

    `data` is columns by name, a Table, a data frame, rows that are dicts, or plain rows with their `names`.
    A missing value is an empty cell. Text that a spreadsheet would run gets an apostrophe before it.
    Without `header`, the rows go on from those that are already there.
    """
    import polars as pl

    source = open_source(data)
    names = source.names() if names is None else names
    if source.columns and len(names) != len(source.columns):
        raise DataError(f"There are {len(names)} names for {len(source.columns)} columns.")
    frame = pl.DataFrame([_series(column, names[i]).alias(str(i)) for i, column in enumerate(source.columns)])
    text_mode = not isinstance(stream, io.RawIOBase | io.BufferedIOBase) and "b" not in getattr(
        stream, "mode", ""
    )

    def write(text: str) -> None:
        stream.write(text if text_mode else text.encode())

    if header:
        write(",".join(map(_cell, names)) + "\n")
    # Readers skip a blank line, so a row of one missing cell is written as two quotes.
    empty = '""' if frame.width == 1 else ""
    for block in frame.iter_slices(max(_BLOCK_CELLS // max(frame.width, 1), 1)):
        write(block.write_csv(include_header=False, quote_style="never", null_value=empty))


def _series(column: Any, name: str) -> "pl.Series":
    """A column as numbers, or as its finished cells."""
    import polars as pl

    values = read_values(column, name)
    if isinstance(values, Measures) and values.array.dtype.kind in "fiu" and not values.time:
        series = pl.Series(values.array, nan_to_null=True)
        if values.mask is not None:
            series = series.scatter(np.flatnonzero(values.mask), None)
        # Integers become floats where some are missing, and in a Table.
        if values.untyped:
            whole = series.cast(pl.Int64, strict=False)
            return whole if whole.cast(series.dtype).equals(series) else series
        return series
    coded = values.coded()
    cells = pl.Series([None, *map(_cell, coded.categories)], dtype=pl.String)
    return cells.gather(coded.codes.astype(np.int64) + 1)


def _cell(value: Any) -> str:
    text = str(value)
    if _starts_formula(text) and not (is_plain(text) and (text[-1].isdigit() or not isinstance(value, str))):
        text = "'" + text
    return '"' + text.replace('"', '""') + '"' if _needs_quotes(text) or not text else text
