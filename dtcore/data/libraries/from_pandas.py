"""Columns of pandas."""

from typing import Any

import numpy as np
import pandas as pd

from dtcore.data.libraries import read_values
from dtcore.data.libraries.builtin import checked, read_array
from dtcore.data.values import Coded, Values, declared_coded, sorted_coded

_MASKED: Any = (pd.arrays.IntegerArray, pd.arrays.FloatingArray, pd.arrays.BooleanArray)


def read_column(column: Any, name: str) -> Values:
    if type(column) is not pd.Categorical and isinstance(column, pd.Series | pd.Index):
        column = column.array
    if type(column) is pd.Categorical:
        return _read_categorical(column, name)
    if isinstance(column, pd.arrays.ArrowExtensionArray):
        return read_values(column.__arrow_array__(), name)
    if isinstance(column, _MASKED):
        return read_array(column.to_numpy(column.dtype.numpy_dtype, na_value=0), name, column.isna())
    if isinstance(column, pd.arrays.StringArray):
        codes, texts = column.factorize()
        return sorted_coded(codes, texts.tolist())
    if isinstance(column, pd.arrays.PeriodArray):
        column = column.to_timestamp()
    if getattr(column, "tz", None) is not None:
        column = column.tz_convert(None)
    return read_array(np.asarray(column), name)


def _read_categorical(column: Any, name: str) -> Coded:
    dtype = column.dtype
    levels = dtype.categories.array
    if type(levels) is pd.arrays.ArrowStringArray:
        return Coded(column.codes, tuple(levels.__arrow_array__().to_pylist()), True, bool(dtype.ordered))
    values = [checked(level, name) for level in dtype.categories.tolist()]
    return declared_coded(column.codes, values, ordered=bool(dtype.ordered))
