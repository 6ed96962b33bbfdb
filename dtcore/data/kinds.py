"""Settling a column's kind, by its type or as the user asks, and making its cells."""

import datetime as dt
from collections.abc import Iterable, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore import limits
from dtcore.arrays import Floats
from dtcore.data.libraries.builtin import checked
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.data.scalars import MEASURES, family, to_number
from dtcore.data.table import Column, Kind
from dtcore.data.values import Coded, Measures, Time, Values, code_type
from dtcore.errors import DataError, DataTypeError

Made = tuple[Column, NDArray[Any]]


def by_type(values: Values, name: str, positional: bool) -> Made:
    """Numbers and times are numeric, ordered categories ordinal, and the rest categorical."""
    if isinstance(values, Measures):
        column = Column(name, "numeric", (), False, values.time_kind(), positional, bits=values.bits)
        return column, values.floats()
    if values.loose and _holds_measures(values, name):
        time: Time = None
        if values.categories and isinstance(values.categories[0], dt.date):
            time = (
                "datetime" if any(isinstance(value, dt.datetime) for value in values.categories) else "date"
            )
        cells = spread(map(to_number, values.categories), values)
        return Column(name, "numeric", (), False, time, positional), cells
    return _with_categories(values, name, values.ordered, positional)


def as_categorical(values: Values, name: str, positional: bool) -> Made:
    return _with_categories(values.coded(), name, False, positional)


def as_ordinal(values: Values, name: str, positional: bool, levels: Any) -> Made:
    """With `levels` None, the column's own order holds."""
    coded = values.coded()
    if levels is not None:
        coded = _in_levels(coded, name, levels)
    elif not coded.declared and any(isinstance(value, str) for value in coded.categories):
        raise DataError(
            f"Column {name!r} has no order of its own. Give one: ordinal={{{name!r}: [lowest, ...]}}."
        )
    return _with_categories(coded, name, True, positional)


def spread(numbers: Iterable[float], coded: Coded) -> Floats:
    """Give each row the number of its category, and NaN where it is missing."""
    return np.array([*numbers, np.nan]).take(coded.codes)


def _with_categories(coded: Coded, name: str, ordered: bool, positional: bool) -> Made:
    limits.check_limit(len(coded.categories), limits.MAX_CATEGORIES, f"categories in column {name!r}")
    kind: Kind = "ordinal" if ordered else "categorical"
    return Column(name, kind, coded.categories, coded.declared, None, positional), coded.codes


def _holds_measures(coded: Coded, name: str) -> bool:
    """Whether Python objects are all numbers or all times. A mix is refused, since it is often a slip."""
    examples = {family(value): value for value in reversed(coded.categories)}
    if "number" in examples:
        examples.pop("boolean", None)
    measures = sorted(examples.keys() & MEASURES)
    if measures and len(examples) > 1:
        stray = next(value for kind, value in examples.items() if kind != measures[-1])
        raise DataError(
            f"Column {name!r} mixes the {measures[-1]} {examples[measures[-1]]} with {stray!r}. "
            f"Use None for a missing value, or pass categorical=[{name!r}] if they are all labels."
        )
    return bool(measures) or not examples


def _in_levels(coded: Coded, name: str, levels: Any) -> Coded:
    if isinstance(levels, str | Set | Mapping) or not isinstance(levels, Iterable):
        raise DataTypeError(f"The levels of ordinal column {name!r} must be a list, lowest first.")
    levels = tuple(checked(level, name) for level in levels)
    if None in levels or len(set(levels)) < len(levels):
        raise DataError(f"The levels of ordinal column {name!r} must be distinct, and none may be missing.")
    coded = coded.without_unused()
    positions = list(map(Matcher(levels).find, coded.categories))
    if NO_MATCH in positions:
        stray = coded.categories[positions.index(NO_MATCH)]
        raise DataError(f"Column {name!r} holds {stray!r}, which is not among its ordinal levels.")
    return Coded(np.array([*positions, -1], code_type(len(levels))).take(coded.codes), levels, True, True)
