"""Categories, labels and arrays as strict JSON, and back. Reading raises ValueError on damage."""

import datetime as dt
import itertools
import math
from collections.abc import Callable
from decimal import Decimal
from typing import Any
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from dtcore.errors import ExportError

_MICROSECOND = dt.timedelta(microseconds=1)
_TAGGED: dict[type, tuple[Callable[[Any], str], Callable[[str], Any]]] = {
    float: (repr, float),
    Decimal: (str, Decimal),
    UUID: (str, UUID),
    dt.date: (dt.date.isoformat, dt.date.fromisoformat),
    dt.datetime: (dt.datetime.isoformat, dt.datetime.fromisoformat),
    dt.time: (dt.time.isoformat, dt.time.fromisoformat),
    dt.timedelta: (lambda span: str(span // _MICROSECOND), lambda text: int(text) * _MICROSECOND),
}
"""How to write and to read each type that JSON lacks. It is stored as {its name in lower case: text}."""
_READERS = {kind.__name__.lower(): read for kind, (_, read) in _TAGGED.items()}
_NOT_FINITE = {"inf": math.inf, "-inf": -math.inf, None: math.nan}


def dump_value(value: Any) -> Any:
    kind = type(value)
    if kind in (str, int, bool) or (kind is float and math.isfinite(value)):
        return value
    if kind not in _TAGGED:
        raise ExportError(
            f"The value {value!r}, of type {kind.__name__}, cannot be written out without code to read it. "
            "Fit on text, numbers, booleans or dates instead."
        )
    return {kind.__name__.lower(): _TAGGED[kind][0](value)}


def read_value(stored: Any) -> Any:
    if type(stored) is dict and len(stored) == 1:
        [(tag, text)] = stored.items()
        value = _READERS[tag](text) if tag in _READERS and type(text) is str else None
    else:
        value = stored if type(stored) in (str, int, bool, float) else None
    if value is None or value != value:
        raise ValueError("a category is not a value of any known type")
    return value


def dump_array(array: NDArray[Any]) -> Any:
    """Nested lists, with "inf", "-inf" and null for the floats that JSON lacks."""
    if np.isfinite(array).all():
        return array.tolist()
    cells = array.astype(object)
    cells[array == math.inf], cells[array == -math.inf], cells[np.isnan(array)] = "inf", "-inf", None
    return cells.tolist()


def read_array(record: Any, key: str, dtype: type, size: int, width: int | None = None) -> NDArray[Any]:
    """record[key] as an array of `size` numbers, or rows of `width`. Stated sizes allocate nothing."""
    cells = field(record, key, list)
    if len(cells) != size:
        raise ValueError(f"{key!r} has {len(cells)} entries where {size} are needed")
    if width is not None:
        if any(type(row) is not list or len(row) != width for row in cells):
            raise ValueError(f"each entry of {key!r} must be a list of {width} numbers")
        cells = list(itertools.chain.from_iterable(cells))
    allowed, kinds = {int, float} if dtype is np.float64 else {int}, set(map(type, cells))
    if float in allowed and kinds - allowed <= {str, type(None)} and kinds - allowed:
        cells = [_NOT_FINITE.get(cell, cell) for cell in cells]
        kinds = set(map(type, cells))
    if not kinds <= allowed:
        raise ValueError(f"{key!r} must hold {'numbers' if float in allowed else 'integers'}")
    return np.array(cells, dtype).reshape(size if width is None else (size, width))


def field(record: Any, key: str, *kinds: type) -> Any:
    """record[key], which must be of one of these types."""
    if type(record) is not dict or key not in record:
        raise ValueError(f"it lacks {key!r}")
    if type(record[key]) not in kinds:
        raise ValueError(f"{key!r} has the wrong type")
    return record[key]
