"""Columns that are NumPy arrays or lists of Python objects."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.data.scalars import plain, typed_array
from dtcore.data.values import Coded, Measures, Values, sorted_coded
from dtcore.errors import DataError, DataTypeError

_FLOATS = frozenset({float, np.float64, np.float32, type(None)})
_INTEGERS = frozenset({int, np.int64, np.int32})
_NUMBERS = _FLOATS | _INTEGERS | {bool}
_PLAIN = frozenset({str, int, float, bool, type(None)})


def read_array(array: NDArray[Any], name: str, mask: Any = None) -> Values:
    if array.ndim != 1:
        raise DataError(f"{name!r} must be one column of values, but its shape is {array.shape}.")
    if type(array) is not np.ndarray:
        mask = getattr(array, "mask", None)
        array = np.asarray(array)
    if mask is not None and not mask.any():
        mask = None
    kind = array.dtype.kind
    if kind in "fiuMm":
        return Measures(array, mask)
    if kind == "b":
        codes = array.astype(np.int8)
        if mask is not None:
            codes[mask] = -1
        return Coded(codes, (False, True)).without_unused()
    if mask is not None:
        array = np.where(mask, None, array.astype(object))  # type: ignore[call-overload]
    return read_objects(array.tolist(), name)


def read_objects(objects: Sequence[Any], name: str) -> Values:
    if len(objects) and type(objects[0]) is not str:
        types = set(map(type, objects))
        if (typed := typed_array(objects, types)) is not None:
            return Measures(typed)
        if types <= _FLOATS:
            return Measures(np.array(objects, np.float64))
        if types <= _INTEGERS:
            with suppress(OverflowError):
                return Measures(np.array(objects, np.int64))
        if types & _INTEGERS and types <= _NUMBERS and (measures := _mixed_numbers(objects)):
            return measures
    try:
        positions = dict.fromkeys(objects, 0)
    except TypeError:
        return read_objects([checked(value, name) for value in objects], name)
    distinct = list(positions)
    positions.update(zip(distinct, range(len(distinct)), strict=True))
    codes = np.fromiter(map(positions.__getitem__, objects), np.intp, len(objects))
    if set(map(type, distinct)) <= {str, type(None)}:
        return sorted_coded(codes, distinct)
    return sorted_coded(codes, [checked(value, name) for value in distinct], loose=True)


def checked(value: Any, name: str) -> Any:
    """The plain value of a cell, which must be a single, real thing."""
    value = plain(value)
    if isinstance(value, complex):
        raise DataError(f"Complex data not supported: column {name!r} holds {value}.")
    if type(value) not in _PLAIN and not _can_be_category(value):
        raise DataTypeError(
            f"Column {name!r} holds a {type(value).__name__}. "
            "Each cell of the argument must be a single string, number, boolean or date."
        )
    return value


def _can_be_category(value: Any) -> bool:
    try:
        hash(value)
    except TypeError:
        return False
    return not isinstance(value, tuple)


def _mixed_numbers(numbers: Sequence[Any]) -> Measures | None:
    """Integers among floats or missing values, unless some are too large for a float to hold exactly."""
    with suppress(OverflowError):
        floats = np.array(numbers, np.float64)
        if not (np.abs(floats) >= 2**53).any():
            return Measures(floats, untyped=True)
    return None
