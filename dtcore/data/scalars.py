"""Single Python values: which are missing, which are numbers or times, and how they sort."""

import datetime as dt
import math
from collections.abc import Sequence, Set
from decimal import Decimal
from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.data.precision import narrowed

_EPOCH = dt.datetime(1970, 1, 1)
_EPOCH_UTC = _EPOCH.replace(tzinfo=dt.UTC)
_MISSING_TYPES = frozenset({"NoneType", "NAType", "NaTType", "MaskedConstant"})
"""By name, so that pandas need not be imported."""
_FAMILIES: tuple[tuple[str, Any], ...] = (
    ("text", str),
    ("boolean", bool),
    ("number", (int, float, Decimal, Real)),
    ("date", dt.date),
    ("duration", dt.timedelta),
    ("time of day", dt.time),
)
MEASURES = frozenset({"number", "date", "duration", "time of day"})
"""The families of values that make a numeric column."""
NARROW_FLOATS: dict[type, int] = {np.float32: 32, np.float16: 16}
"""Their bits, which a plain value does not tell."""
FINE_DURATIONS = frozenset({"timedelta64", "Timedelta"})
"""The names of the types that may hold nanoseconds, which a plain value drops."""
_BELOW_MICROSECONDS = ("ns", "ps", "fs", "as")


def plain(value: Any) -> Any:
    """The built-in Python value for a NumPy or pandas scalar, and None for whatever is missing."""
    kind = type(value)
    if kind is str or kind is int or kind is bool:
        return value
    if kind is float:
        return value if value == value else None
    if kind.__name__ in _MISSING_TYPES:
        return None
    if isinstance(value, np.datetime64 | np.timedelta64):
        return python_values(np.array([value]))[0]
    if isinstance(value, np.generic):
        return plain(float(value) if isinstance(value, np.floating) else value.item())
    if isinstance(value, Decimal):
        return None if value.is_nan() else value
    if kind.__module__.startswith("pandas"):
        if isinstance(value, dt.datetime):
            return value.to_pydatetime(warn=False)  # type: ignore[attr-defined]
        # The intervals of `pandas.cut` become text, which a tree can save and export.
        return value.to_pytimedelta() if isinstance(value, dt.timedelta) else str(value)  # type: ignore[attr-defined]
    return value.decode(errors="backslashreplace") if kind is bytes else value


def typed_array(objects: Sequence[Any], types: Set[type]) -> NDArray[Any] | None:
    """Narrow floats of one width, or fine durations, and gaps, as an array. None for any other objects."""
    names = {kind.__name__ for kind in types}
    if names & FINE_DURATIONS and names <= {*FINE_DURATIONS, *_MISSING_TYPES, "timedelta"}:
        return _as_durations(objects)
    for kind, bits in NARROW_FLOATS.items():
        if kind in types and types <= {kind, float, np.float64, type(None)}:
            floats = np.array(objects, np.float64)
            narrow = narrowed(floats, bits)
            return narrow if np.array_equal(narrow, floats, equal_nan=True) else None
    return None


def _as_durations(objects: Sequence[Any]) -> NDArray[Any]:
    known = {at: value for at, value in enumerate(objects) if type(value).__name__ not in _MISSING_TYPES}
    values = np.array(
        [
            one.to_timedelta64() if hasattr(one, "to_timedelta64") else np.timedelta64(one)
            for one in known.values()
        ]
    )
    # NumPy 2.0 turns a NaT of another unit into 0.
    durations = np.full(len(objects), "NaT", values.dtype)
    durations[list(known)] = values
    return durations


def to_microseconds(array: NDArray[Any]) -> NDArray[Any]:
    """Times or durations, rounded down to the finest unit that Python's own have. Other arrays as they are."""
    is_finer = array.dtype.kind in "Mm" and np.datetime_data(array.dtype)[0] in _BELOW_MICROSECONDS
    return array.astype(f"{array.dtype.kind}8[us]") if is_finer else array


def python_values(array: NDArray[Any]) -> list[Any]:
    """Like `tolist`, which alone would turn times in nanoseconds into integers."""
    if array.dtype.kind in "Mm" and not holds_dates(array):
        array = array.astype(f"{array.dtype.kind}8[us]")
    return list(array.tolist())


def holds_dates(array: NDArray[Any]) -> bool:
    """Whether an array holds whole days, not times."""
    return array.dtype.kind == "M" and np.datetime_data(array.dtype)[0] in ("Y", "M", "W", "D")


def family(value: Any) -> str:
    """What sort of thing a plain value is, in a word that errors can use."""
    for name, types in _FAMILIES:
        if isinstance(value, types):
            return name
    return type(value).__name__


def to_number(value: Any) -> float:
    """A measure as its column holds it. Times count seconds, and one with no zone is taken as UTC."""
    if isinstance(value, dt.datetime):
        value = value - (_EPOCH if value.utcoffset() is None else _EPOCH_UTC)
    elif isinstance(value, dt.date):
        value = value - _EPOCH.date()
    elif isinstance(value, dt.time):
        return value.hour * 3600 + value.minute * 60 + value.second + value.microsecond / 1e6
    if isinstance(value, dt.timedelta):
        return value.days * 86400 + value.seconds + value.microseconds / 1e6
    try:
        return float(value)
    except OverflowError:
        return math.inf if value > 0 else -math.inf


def to_seconds(times: NDArray[Any]) -> NDArray[np.float64]:
    """`to_number` for an array of times or durations, with the same rounding whatever their unit.

    A time counts whole microseconds, as in Python and in databases. A duration keeps its nanoseconds.
    """
    times = to_microseconds(times) if times.dtype.kind == "M" else times
    per_second = {"ms": 10**3, "us": 10**6, "ns": 10**9}.get(np.datetime_data(times.dtype)[0])
    if per_second is None:
        seconds = times.astype(f"{times.dtype.kind}8[s]").astype(np.float64)
    else:
        whole, part = np.divmod(times.astype(np.int64), per_second)
        seconds = whole + part / per_second
    seconds[np.isnat(times)] = np.nan
    return seconds


def from_seconds(seconds: NDArray[np.float64], time: str) -> NDArray[np.datetime64]:
    """The dates or times that a numeric column's cells stand for."""
    known = np.isfinite(seconds)
    part, whole = np.modf(np.where(known, seconds, 0.0))
    times = (whole.astype(np.int64) * 10**6 + np.rint(part * 1e6).astype(np.int64)).view("M8[us]")
    times[~known] = np.datetime64("NaT", "us")
    return times.astype("M8[D]") if time == "date" else times


def sort_key(value: Any) -> tuple[str, Any]:
    """Orders values of any mix of types: each family apart, in its natural order."""
    name = family(value)
    if name in ("text", "boolean", "number"):
        return name, value
    return name, to_number(value) if name in MEASURES else str(value)


def label_array(values: Sequence[Any]) -> NDArray[Any]:
    """An array that keeps the values' types: a native one for booleans or numbers alone, else objects."""
    types = set(map(type, values))
    if types in ({bool}, {float}) or (types == {int} and -(2**63) <= min(values) <= max(values) < 2**63):
        return np.array(values)
    return np.fromiter(values, object, len(values))
