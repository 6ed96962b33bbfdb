"""Reading one column of each library. A library's module is imported only when its data arrives."""

import importlib
from collections.abc import Callable, Iterable, Mapping, Set
from functools import cache
from typing import Any

import numpy as np

from dtcore.data.libraries.builtin import read_array, read_objects
from dtcore.data.values import Coded, Measures, Values
from dtcore.errors import DataTypeError

Reader = Callable[[Any, str], Values]


def read_values(column: Any, name: str) -> Values:
    """The values of a list, an array or a series. `name` is for errors."""
    return _reader(column.__class__)(column, name)


def library_of(data: Any) -> str | None:
    """The data frame library that an object's type, or a base of it, belongs to."""
    return _library(data.__class__)


@cache
def _library(kind: Any) -> str | None:
    packages = (base.__module__.partition(".")[0] for base in kind.__mro__)
    return next((package for package in packages if package in ("pandas", "polars", "pyarrow")), None)


@cache
def _reader(kind: Any) -> Reader:
    if issubclass(kind, np.ndarray):
        return read_array
    if issubclass(kind, Measures | Coded):
        return lambda values, name: values
    if library := _library(kind):
        reader: Reader = importlib.import_module(f"{__name__}.from_{library}").read_column
        return reader
    if hasattr(kind, "__array__") and not issubclass(kind, np.generic):
        return lambda column, name: read_array(np.asarray(column), name)
    if issubclass(kind, Iterable) and not issubclass(kind, str | bytes | Mapping | Set):
        return lambda column, name: read_objects(list(column), name)
    return _refuse


def _refuse(column: Any, name: str) -> Values:
    raise DataTypeError(f"{name!r} must be a list, array or series of values, not {type(column).__name__}.")
