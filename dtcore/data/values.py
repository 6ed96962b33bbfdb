"""One column's values, freed of the library that held them, before its kind is settled."""

from collections.abc import Sequence
from itertools import compress
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints
from dtcore.data.precision import bits_of
from dtcore.data.scalars import (
    from_seconds,
    holds_dates,
    label_array,
    python_values,
    sort_key,
    to_microseconds,
    to_seconds,
)

Time = Literal["date", "datetime"] | None


@attrs.define(eq=False)
class Measures:
    """Numbers, times or durations."""

    array: NDArray[Any]
    """In the type they came in, so that integers past 2**53 stay distinct as categories."""
    mask: Bools | None = None
    """The missing rows, besides those that hold NaN or NaT."""
    untyped: bool = False
    """The floats may have been integers, so whole ones become integers as categories."""
    time: Time = None
    """Set where the array holds a table's seconds since 1970."""
    bits: int = attrs.Factory(lambda self: bits_of(self.array), takes_self=True)
    """The width of the floats that they came as, which a table has since widened."""

    def __len__(self) -> int:
        return len(self.array)

    def time_kind(self) -> Time:
        """The `time` of the column that these values make."""
        if self.array.dtype.kind != "M":
            return self.time
        return "date" if holds_dates(self.array) else "datetime"

    def missing(self) -> Bools:
        unknown: Bools = self.array != self.array
        return unknown if self.mask is None else unknown | self.mask

    def take(self, rows: Any) -> "Measures":
        return Measures(
            self.array[rows],
            None if self.mask is None else self.mask[rows],
            self.untyped,
            self.time,
            self.bits,
        )

    def floats(self) -> Floats:
        """The cells of a numeric column. An array of float64 is not copied."""
        array = self.array
        floats = to_seconds(array) if array.dtype.kind in "Mm" else array.astype(np.float64, copy=False)
        return floats if self.mask is None else np.where(self.mask, np.nan, floats)

    def coded(self) -> "Coded":
        """Each distinct value as a category."""
        array = self.array
        if array.dtype.kind in "iu" and self.mask is None:
            distinct, codes = find_distinct(array)
            return Coded(codes, tuple(distinct.tolist()))
        known = ~self.missing()
        codes = np.full(len(array), -1, np.int32)
        distinct, codes[known] = find_distinct(to_microseconds(array[known]))
        if self.time:
            distinct = from_seconds(distinct, self.time)
        elif distinct.dtype.kind == "f":
            distinct = distinct.astype(np.float64) + 0.0  # -0.0 and 0.0 are one category
        categories = python_values(distinct)
        if self.untyped and not self.time:
            categories = [int(value) if value.is_integer() else value for value in categories]
        return Coded(codes, tuple(categories))

    def user_values(self) -> NDArray[Any]:
        """The values as they came in, with NaN or NaT for missing."""
        if self.time:
            return from_seconds(self.array, self.time)
        if self.mask is None:
            return self.array
        if self.array.dtype.kind in "Mm":
            return np.where(self.mask, np.array("NaT", self.array.dtype), self.array)
        return self.floats()


@attrs.define(eq=False)
class Coded:
    """Distinct values, and for each row its position among them, or -1 for missing."""

    codes: Ints
    categories: tuple[Any, ...]
    """In their declared order. Otherwise they are sorted, and each occurs."""
    declared: bool = False
    ordered: bool = False
    loose: bool = False
    """They are Python objects of any type, which may yet prove to be numbers or times."""

    def __len__(self) -> int:
        return len(self.codes)

    def missing(self) -> Bools:
        return self.codes < 0

    def take(self, rows: Any) -> "Coded":
        taken = Coded(self.codes[rows], self.categories, self.declared, self.ordered, self.loose)
        return taken if self.declared else taken.without_unused()

    def without_unused(self) -> "Coded":
        used = np.zeros(len(self.categories) + 1, np.bool_)
        used[self.codes] = True
        used = used[:-1]
        if used.all():
            return self
        categories = tuple(compress(self.categories, used.tolist()))
        codes = recode(self.codes, np.cumsum(used) - 1)
        return Coded(codes, categories, self.declared, self.ordered, self.loose)

    def coded(self) -> "Coded":
        return self

    def user_values(self) -> NDArray[Any]:
        """The values as they came in, with None for missing."""
        return label_array((*self.categories, None) if self.missing().any() else self.categories)[self.codes]


Values = Measures | Coded


def code_type(n_categories: int) -> type[np.signedinteger[Any]]:
    """The smallest type that holds each code, and one more."""
    return np.int8 if n_categories < 2**7 - 1 else np.int16 if n_categories < 2**15 - 1 else np.int32


def recode(codes: NDArray[Any], new_codes: Sequence[int] | Ints) -> Ints:
    """`new_codes[code]` for each row. Missing stays missing."""
    lookup = np.empty(len(new_codes) + 1, code_type(len(new_codes)))
    lookup[:-1], lookup[-1] = new_codes, -1
    return lookup.take(codes)


def sorted_coded(codes: NDArray[Any], values: Sequence[Any], *, loose: bool = False) -> Coded:
    """From positions among plain `values` that are in any order, and may repeat or be None."""
    distinct = dict.fromkeys(values)
    distinct.pop(None, None)
    categories = tuple(sorted(distinct, key=sort_key if loose else None))
    return Coded(_recode_to(categories, codes, values), categories, loose=loose)


def declared_coded(codes: Ints, values: Sequence[Any], *, ordered: bool) -> Coded:
    """From positions among plain, declared `values`, which may repeat or be None."""
    categories = tuple(value for value in dict.fromkeys(values) if value is not None)
    if len(categories) < len(values):
        codes = _recode_to(categories, codes, values)
    return Coded(codes, categories, True, ordered)


def _recode_to(categories: tuple[Any, ...], codes: NDArray[Any], values: Sequence[Any]) -> Ints:
    positions = dict(zip(categories, range(len(categories)), strict=True))
    positions[None] = -1
    return recode(codes, list(map(positions.__getitem__, values)))


def find_distinct(array: NDArray[Any]) -> tuple[NDArray[Any], Ints]:
    """The sorted distinct values, and each row's position among them."""
    if len(array) and array.dtype.kind in "iuf":
        low, high = array.min().item(), array.max().item()
        # Whole numbers in a range that is not much longer than the column are counted, not sorted.
        if low >= -(2**53) and high <= 2**53 and high - low < len(array) + 1000:
            whole = array.astype(np.intp, copy=False)
            if array.dtype.kind != "f" or (whole == array).all():
                offsets = whole - int(low) if low else whole
                present = np.bincount(offsets).nonzero()[0]
                lookup = np.empty(int(high - low) + 1, code_type(len(present)))
                lookup[present] = np.arange(len(present))
                return (present + int(low)).astype(array.dtype), lookup.take(offsets)
    distinct, codes = np.unique(array, return_inverse=True)
    return distinct, codes.astype(code_type(len(distinct)))
