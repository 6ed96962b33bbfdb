"""Columns of polars."""

from typing import Any

import numpy as np
import polars as pl

from dtcore.arrays import Ints
from dtcore.data.libraries.builtin import read_array, read_objects
from dtcore.data.values import Coded, Values, code_type, find_distinct, sorted_coded

_FEW_ROWS = 2_000
"""Up to this many, Python encodes texts in less time than a query takes to start."""
_SMALL_FRAME = 10_000
"""Up to this many rows, starting a query costs more than running it, so one serves all columns."""


def frame_columns(frame: pl.DataFrame) -> list[Any]:
    """The frame's series. In a small frame, those of categories are read already."""
    columns: list[Any] = frame.get_columns()
    if not 0 < frame.height <= _SMALL_FRAME:
        return columns
    dtypes = [series.dtype for series in columns]
    positions = [
        position for position, dtype in enumerate(dtypes) if type(dtype) in (pl.Enum, pl.Categorical)
    ]
    if not positions:
        return columns
    part = frame if len(positions) == len(columns) else pl.DataFrame([columns[i] for i in positions])
    physical = part.select(pl.all().to_physical()).to_numpy().T
    all_codes = (np.fmax(physical, -1) if physical.dtype.kind == "f" else physical).astype(np.int32)
    for position, codes in zip(positions, all_codes, strict=True):
        dtype = dtypes[position]
        if type(dtype) is pl.Enum:
            columns[position] = Coded(codes, tuple(dtype.categories.to_list()), True)
        else:
            columns[position] = _from_pool(columns[position], codes)
    return columns


def read_column(series: pl.Series, name: str) -> Values:
    series = series.alias("cells")  # polars takes a name such as "^a$" for a pattern
    dtype = series.dtype
    kind = type(dtype)
    if type(dtype) is pl.Enum:
        categories = tuple(dtype.categories.to_list())
        return Coded(_codes(series, len(categories)), categories, True)
    if kind is pl.String or kind is pl.Categorical:
        # A Categorical declares nothing: its codes come from a pool that the whole process shares.
        if len(series) <= _FEW_ROWS:
            return read_objects(series.to_list(), name)
        texts = series.unique().drop_nulls().cast(pl.String).sort()
        return Coded(_codes(series.cast(pl.Enum(texts)), len(texts)), tuple(texts.to_list()))
    if kind is pl.Decimal:
        # By way of text, which rounds to the nearest float as the direct cast does not.
        series = series.cast(pl.String).cast(pl.Float64)
    elif kind.__name__.endswith("128") or not (
        dtype.is_numeric() or kind in (pl.Boolean, pl.Date, pl.Datetime, pl.Duration)
    ):
        return read_objects(series.to_list(), name)
    elif series.null_count() and (kind is pl.Boolean or dtype.is_integer()):
        return read_array(series.fill_null(strategy="zero").to_numpy(), name, series.is_null().to_numpy())
    return read_array(series.to_numpy(), name)


def _from_pool(series: pl.Series, pool_codes: Ints) -> Coded:
    """Each distinct code's text is read from one row that has it."""
    distinct, codes = find_distinct(pool_codes)
    rows = np.empty(len(distinct), np.intp)
    rows[codes] = np.arange(len(codes))
    return sorted_coded(codes, [series[row] for row in rows.tolist()])


def _codes(series: pl.Series, n_categories: int) -> Ints:
    physical = series.to_physical()
    if series.null_count():
        physical = physical.cast(pl.Int32).fill_null(-1)
    return np.asarray(physical.to_numpy(), code_type(n_categories))
