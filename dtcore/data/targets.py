"""Reading and checking the target."""

from collections.abc import Mapping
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

MAX_SQUARES = 1e304
"""Of the total weight times the square of a regression target's range."""

FEW_CLASSES = 10
"""With no recipe to say so, whole numbers are classes if there are no more than this many, and else a quantity."""

MANY_CLASSES = 50
"""Even a classifier refuses more whole numbers than this, if each has few rows and they lie as amounts do."""

FEW_ROWS_PER_CLASS = 10

WIDE_SPREAD = 20
"""Amounts span this many times their number. Codes lie closer, even where a part of the rows lacks most."""

HOST_OF_CLASSES = 2000
"""More numbers than this are amounts however close they lie, unless they count up from about 0."""


def _is_table(given: Any) -> bool:
    if isinstance(given, list | tuple):
        return bool(given) and not is_single(given[0]) and not any(map(is_single, given))
    has_fields = isinstance(given, np.ndarray) and given.dtype.names is not None
    return has_fields or len(getattr(given, "shape", ())) == 2 or hasattr(type(given), "collect")


def read_several(given: Any) -> list[tuple[Values, str | None]]:
    """The values and the name of each column of a table; none if it is no table."""
    if not (_is_table(given) or isinstance(given, Mapping)):
        return []
    source = open_source(given)
    pairs = zip(source.columns, source.names(), strict=True)
    return [(read_values(column, name), name if source.named else None) for column, name in pairs]


def read_vector(given: Any, role: str) -> tuple[Values, str | None]:
    """The values of a list, an array, a series or a table of one column, and the name that they carry."""
    if _is_table(given):
        source = open_source(given)
        if len(source.columns) != 1:
            raise DataError(f"{role} must be one column of values, but it has {len(source.columns)} columns.")
        return read_values(source.columns[0], role), source.names()[0] if source.named else None
    name = getattr(given, "name", None) if library_of(given) else None
    return read_values(given, role), None if name in (None, "") else str(name)


def are_labels(values: Values) -> bool:
    """Whether a target is best taken for classes: it is text, declared categories, or a few whole numbers."""
    if isinstance(values, Measures):
        numbers = np.unique(values.floats())
    elif values.declared or any(family(value) != "number" for value in values.categories):
        return True
    else:
        numbers = np.array([to_number(value) for value in values.categories])
    return len(numbers) <= FEW_CLASSES and bool(
        (numbers == np.rint(numbers)).all() & np.isfinite(numbers).all()
    )


def as_classes(values: Values, name: str, positional: bool, *, forced: bool) -> kinds.Made:
    """The classes and each row's code. Unless `forced`, a quantity or an identifier is refused."""
    if isinstance(values, Coded):
        numbers = [] if values.declared else [v for v in values.categories if family(v) == "number"]
        floats = np.array([to_number(number) for number in numbers if not isinstance(number, int)])
    else:
        floats = values.array if values.array.dtype.kind == "f" and not values.time else np.empty(0)
    if len(floats) and not forced and (fractional := (floats != np.rint(floats)) | np.isinf(floats)).any():
        raise TargetKindError(name, f"is continuous (it holds {floats[fractional][0]})", is_quantity=True)
    coded = values.coded()
    advice = "If the target is a quantity, use a regression recipe."
    limits.check_limit(len(coded.categories), limits.MAX_CLASSES, f"classes in the target {name!r}", advice)
    if not forced and len(coded.categories) > FEW_CLASSES:
        _check_are_classes(coded, name)
    column = Column(name, "categorical", coded.categories, coded.declared, None, positional)
    return column, coded.codes.astype(np.int32)


def _check_are_classes(coded: Coded, name: str) -> None:
    n_values, (lowest, *_, highest) = len(coded.categories), coded.categories
    if not coded.declared and family(lowest) == family(highest) == "number":
        are_amounts = highest - lowest > WIDE_SPREAD * n_values or (
            n_values > HOST_OF_CLASSES and lowest > FEW_CLASSES
        )
        if are_amounts and n_values > MANY_CLASSES and len(coded) < FEW_ROWS_PER_CLASS * n_values:
            raise TargetKindError(name, f"is continuous (it holds {n_values:,} numbers)", is_quantity=True)
    elif 2 * (n_alone := np.count_nonzero(np.bincount(coded.codes) == 1)) > len(coded):
        fault = (
            f"cannot be learned: {n_alone:,} of its {len(coded):,} rows have a value that no other row has"
        )
        raise TargetKindError(name, fault, is_quantity=False)


class TargetKindError(DataError):
    """A target is no set of classes. The command line gives the same advice in its own words."""

    def __init__(self, name: str, fault: str = "", is_quantity: bool = False) -> None:
        self.name, self.fault, self.is_quantity = name, fault, is_quantity
        super().__init__(name, fault, is_quantity)

    def __str__(self) -> str:
        regression = ", but this recipe classifies. Use a regression recipe such as AUTO_REGRESSION"
        advice = regression if self.is_quantity else ". Choose another column"
        return f"The target {self.name!r} {self.fault}{advice}, or make the target categorical."


def as_quantity(values: Values, name: str, total_weight: float) -> Floats:
    """The cells of a regression target."""
    floats = as_numbers(values, f"Regression needs a numeric target, but {name!r}")
    low, high = float(np.fmin.reduce(floats)), float(np.fmax.reduce(floats))  # one of several may have gaps
    if not (largest := max(high, -low)) <= MAX_MAGNITUDE:
        problem = (
            "infinite values" if np.isinf(largest) else f"values above {MAX_MAGNITUDE} in size. Rescale it"
        )
        raise DataError(f"The target {name!r} holds {problem}.")
    if 0 < high - low < MIN_SPREAD:
        raise DataError(f"The values of the target {name!r} differ by less than {MIN_SPREAD}. Rescale it.")
    if (high - low) ** 2 > MAX_SQUARES / max(total_weight, 1):
        raise DataError(f"The target {name!r} is too large: its weighted squares would overflow. Rescale it.")
    return np.ascontiguousarray(floats)


def check_class_tables(table: Table, n_classes: int) -> None:
    """Refuse a column whose table of class weights by category would not fit."""
    for column in table.columns:
        if count := len(column.categories) * n_classes:
            what = f"pairs of a class and a category of column {column.name!r}"
            limits.check_limit(count, limits.MAX_CATEGORIES_TIMES_CLASSES, what, "Ignore that column.")


def as_numbers(values: Values, complaint: str) -> Floats:
    """Floats, or an error that starts with the complaint."""
    if isinstance(values, Measures):
        if values.time_kind():
            raise DataError(f"{complaint} holds dates.")
        return values.floats()
    for value in values.categories:
        if family(value) not in ("number", "boolean", "duration"):
            raise DataError(f"{complaint} holds {value!r}.")
    return kinds.spread(map(to_number, values.categories), values)
