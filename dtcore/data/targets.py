"""Reading and checking the target and the weights."""

from typing import Any

import numpy as np

from dtcore import limits
from dtcore.arrays import Floats
from dtcore.data import kinds
from dtcore.data.libraries import library_of, read_values
from dtcore.data.scalars import family, to_number
from dtcore.data.sources import is_single, open_source
from dtcore.data.table import Column, Table
from dtcore.data.values import Coded, Measures, Values
from dtcore.errors import DataError

MAX_MAGNITUDE = 1e150
"""Of a regression target or a weight. Past it, a square overflows."""

MIN_SPREAD = 1e-130
"""Of a regression target. Below it, the squares of its smaller differences would underflow to 0."""

_MEAN_ONE_SLACK = 1e-12
"""Weights whose mean is this near 1 were scaled already, and differ from it only by rounding."""


def read_vector(given: Any, role: str) -> tuple[Values, str | None]:
    """The values of a list, an array, a series or a table of one column, and the name that they carry."""
    if isinstance(given, list | tuple):
        is_table = bool(given) and not is_single(given[0]) and not any(map(is_single, given))
    else:
        is_table = len(getattr(given, "shape", ())) == 2 or hasattr(type(given), "collect")
    if is_table:
        source = open_source(given)
        if len(source.columns) != 1:
            raise DataError(f"{role} must be one column of values, but it has {len(source.columns)} columns.")
        return read_values(source.columns[0], role), source.names()[0] if source.named else None
    name = getattr(given, "name", None) if library_of(given) else None
    return read_values(given, role), None if name in (None, "") else str(name)


def as_classes(values: Values, name: str, positional: bool, *, forced: bool) -> kinds.Made:
    """The classes and each row's code. Unless `forced`, numbers with fractions are refused."""
    if isinstance(values, Coded):
        numbers = [] if values.declared else [v for v in values.categories if family(v) == "number"]
        floats = np.array([to_number(number) for number in numbers if not isinstance(number, int)])
    else:
        floats = values.array if values.array.dtype.kind == "f" and not values.time else np.empty(0)
    if len(floats) and not forced and (fractional := (floats != np.rint(floats)) | np.isinf(floats)).any():
        raise DataError(
            f"The target {name!r} is continuous (it holds {floats[fractional][0]}), but this recipe "
            "classifies. Use a regression recipe such as CART_REGRESSION, or make the target categorical."
        )
    coded = values.coded()
    advice = "If the target is a quantity, use a regression recipe."
    limits.check_limit(len(coded.categories), limits.MAX_CLASSES, f"classes in the target {name!r}", advice)
    column = Column(name, "categorical", coded.categories, coded.declared, None, positional)
    return column, coded.codes.astype(np.int32)


def as_quantity(values: Values, name: str, positional: bool) -> kinds.Made:
    """A regression target."""
    floats = _numbers(values, f"Regression needs a numeric target, but {name!r}")
    low, high = floats.min(), floats.max()
    if not (largest := max(high, -low)) <= MAX_MAGNITUDE:
        problem = (
            "infinite values" if np.isinf(largest) else f"values above {MAX_MAGNITUDE} in size. Rescale it"
        )
        raise DataError(f"The target {name!r} holds {problem}.")
    if 0 < high - low < MIN_SPREAD:
        raise DataError(f"The values of the target {name!r} differ by less than {MIN_SPREAD}. Rescale it.")
    return Column(name, "numeric", positional=positional), np.ascontiguousarray(floats)


def as_weights(values: Values) -> Floats:
    """Finite weights that are not negative."""
    weights = _numbers(values, "Weights must be numbers, but sample_weight")
    if not 0 <= weights.min() <= weights.max() <= MAX_MAGNITUDE:
        row = int(np.argmin((weights >= 0) & (weights <= MAX_MAGNITUDE)))
        weight = weights[row]
        problem = (
            "missing (NaN)" if np.isnan(weight) else "negative" if weight < 0 else "infinite or too large"
        )
        raise DataError(f"The weight of row {row} is {problem}. Each must be from 0 to {MAX_MAGNITUDE}.")
    return weights


def scaled(weights: Floats) -> Floats | None:
    """Weights whose mean is below 1 cannot be counts, so they are scaled to mean 1. All ones become None."""
    low, high = weights.min(), weights.max()
    if low == high and high <= 1:
        return None
    if weights.mean() < 1 - _MEAN_ONE_SLACK:
        # Summed in sorted order, so that the order of rows cannot change the rounding.
        return weights / float(np.sort(weights).mean())
    return np.ascontiguousarray(weights)


def check_class_tables(table: Table, n_classes: int) -> None:
    """Refuse a column whose table of class weights by category would not fit."""
    for column in table.columns:
        if count := len(column.categories) * n_classes:
            what = f"pairs of a class and a category of column {column.name!r}"
            limits.check_limit(count, limits.MAX_CATEGORIES_TIMES_CLASSES, what, "Ignore that column.")


def _numbers(values: Values, complaint: str) -> Floats:
    if isinstance(values, Measures):
        if values.time_kind():
            raise DataError(f"{complaint} holds dates.")
        return values.floats()
    for value in values.categories:
        if family(value) not in ("number", "boolean", "duration"):
            raise DataError(f"{complaint} holds {value!r}.")
    return kinds.spread(map(to_number, values.categories), values)
