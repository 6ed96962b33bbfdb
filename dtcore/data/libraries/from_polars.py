"""Columns of polars."""

from typing import Any

import numpy as np
import polars as pl

from dtcore.arrays import Ints
from dtcore.data.libraries.builtin import read_array, read_objects
from dtcore.data.values import Coded, Values, code_type

_FEW_ROWS = 500
"""Up to this many, Python encodes texts in less time than the calls to polars take."""


def read_column(series: pl.Series, name: str) -> Values:
    dtype = series.dtype
    kind = type(dtype)
    if isinstance(dtype, pl.Enum):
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


def _codes(series: pl.Series, n_categories: int) -> Ints:
    physical: Any = series.to_physical()
    if series.null_count():
        physical = physical.cast(pl.Int32).fill_null(-1)
    return np.asarray(physical.to_numpy(), code_type(n_categories))
