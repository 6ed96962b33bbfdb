"""Tests and the conditions of their branches, in the user's own values."""

import datetime
import math
from collections.abc import Mapping
from typing import Any

import attrs

from dtcore.data.scalars import to_number
from dtcore.data.table import Column

_EPOCH = datetime.datetime(1970, 1, 1)
_MICROSECOND = datetime.timedelta(microseconds=1)
_FIRST_SECOND = (datetime.datetime.min - _EPOCH).total_seconds()
_LAST_SECOND = (datetime.datetime(9999, 12, 31, 23, 59, 59) - _EPOCH).total_seconds()


def value_at_cut(column: Column, cut: float) -> Any:
    """The number, or else the last level, date or time (in UTC) that is at most `cut`.

    A cut beyond all levels or dates stays a number.
    """
    if column.kind == "ordinal" and 0 <= cut < len(column.categories):
        return column.categories[int(cut)]
    if column.time is None or not _FIRST_SECOND <= cut <= _LAST_SECOND:
        return cut
    moment = _EPOCH + datetime.timedelta(seconds=cut)
    while to_number(moment) > cut:
        moment -= _MICROSECOND
    while to_number(moment + _MICROSECOND) <= cut:  # far from 1970, several times round to one float
        moment += _MICROSECOND
    return moment.date() if column.time == "date" else moment


@attrs.frozen
class Condition:
    """Some of a column's known values. With no bound and no codes, it is all of them."""

    column: Column
    above: float | None = None
    """Values exceed this. Like `at_most`, it is a number, seconds since 1970, or a level's position."""
    at_most: float | None = None
    codes: tuple[int, ...] | None = None
    """Positions in `column.categories`, in order. On a column of any kind, () stands for no value at all."""
    negated: bool = False
    """It is the categories other than `codes`."""

    @property
    def low(self) -> Any:
        """`above` as the user's value, or None."""
        return None if self.above is None else value_at_cut(self.column, self.above)

    @property
    def high(self) -> Any:
        """`at_most` as the user's value, or None."""
        return None if self.at_most is None else value_at_cut(self.column, self.at_most)

    @property
    def values(self) -> tuple[Any, ...]:
        """The categories that `codes` name."""
        return tuple(self.column.categories[code] for code in self.codes or ())

    @property
    def is_empty(self) -> bool:
        """No known value meets it, as with a branch for missing rows alone."""
        if self.codes is not None:
            return len(self.codes) == (len(self.column.categories) if self.negated else 0)
        return self.above is not None and self.above >= (math.inf if self.at_most is None else self.at_most)

    @property
    def is_total(self) -> bool:
        """It asks only that the value is known."""
        return self.above is None and self.at_most is None and self.codes is None

    def holds(self, cell: float) -> bool:
        """Whether an encoded cell meets it. A missing one never does."""
        if cell != cell:
            return False
        if self.codes is not None:
            return (cell in self.codes) != self.negated
        return (self.above is None or cell > self.above) and (self.at_most is None or cell <= self.at_most)

    def shortest(self) -> "Condition":
        """The same values, listed if that is no longer than listing the others."""
        if not self.negated or self.codes is None or 2 * len(self.codes) < len(self.column.categories):
            return self
        return Condition(self.column, codes=tuple(range(len(self.column.categories)))) & self

    def __and__(self, other: "Condition") -> "Condition":
        """The values that meet both this and another condition on the same column."""
        if self.is_total or other.is_empty:
            return other
        if other.is_total or self.is_empty:
            return self
        if self.codes is None or other.codes is None:
            above = max((each.above for each in (self, other) if each.above is not None), default=None)
            at_most = min((each.at_most for each in (self, other) if each.at_most is not None), default=None)
            return Condition(self.column, above, at_most)
        if self.negated and other.negated:
            return Condition(self.column, codes=tuple(sorted({*self.codes, *other.codes})), negated=True)
        listing, sieve = (other, self) if self.negated else (self, other)
        marked = set(sieve.codes or ())
        codes = tuple(code for code in listing.codes or () if (code in marked) != sieve.negated)
        return Condition(self.column, codes=codes)

    def __str__(self) -> str:
        from dtcore.export.wording import condition_text

        return condition_text(self)


@attrs.frozen
class Test:
    """A node's test, or one of its surrogates: which branch each known value of a column takes."""

    __test__ = False  # not one for pytest to collect

    column: Column
    position: int
    """Of the column in `tree.columns`."""
    cut: float | None
    """The threshold as stored; None on a categorical column."""
    below: int | None
    """The branch for values up to the threshold."""
    listed: Mapping[int, int]
    """The branch for each listed category's code."""
    otherwise: int | None
    """The branch for any other known value, if there is one."""
    n_branches: int

    @property
    def threshold(self) -> Any:
        """The cut as the user's value: a number, a date, a time or a level. None on a categorical column."""
        return None if self.cut is None else value_at_cut(self.column, self.cut)

    @property
    def groups(self) -> tuple[tuple[Any, ...], ...]:
        """For each branch, the listed categories that take it."""
        return tuple(
            tuple(self.column.categories[code] for code in codes) for codes in self._codes_by_branch()
        )

    def branch_of(self, cell: float) -> int | None:
        """The branch for an encoded cell; None if it is missing or the test has no branch for it."""
        if cell != cell:
            return None
        if self.cut is None:
            return self.listed.get(int(cell), self.otherwise)
        return self.below if cell <= self.cut else self.otherwise

    def conditions(self) -> tuple[Condition, ...]:
        """For each branch, the known values that take it."""
        if self.cut is None:
            found = [Condition(self.column, codes=tuple(codes)) for codes in self._codes_by_branch()]
            if self.otherwise is not None:
                found[self.otherwise] = self._all_but(
                    [c for c, to in self.listed.items() if to != self.otherwise]
                )
            return tuple(found)
        found = [Condition(self.column, codes=())] * self.n_branches
        lower, upper = self._sides(self.cut)
        for branch, side in ((self.below, lower), (self.otherwise, upper)):
            if branch is not None:
                found[branch] = Condition(self.column) if self.below == self.otherwise else side
        return tuple(found)

    def leftover(self) -> Condition:
        """The known values that have no branch. At a node's own test, their rows end at the node."""
        if self.otherwise is not None:
            return Condition(self.column, codes=())
        return self._all_but(list(self.listed)) if self.cut is None else self._sides(self.cut)[1]

    def _codes_by_branch(self) -> list[list[int]]:
        codes: list[list[int]] = [[] for _ in range(self.n_branches)]
        for code, branch in self.listed.items():
            codes[branch].append(code)
        return codes

    def _all_but(self, codes: list[int]) -> Condition:
        return Condition(self.column, codes=tuple(codes), negated=True) if codes else Condition(self.column)

    def _sides(self, cut: float) -> tuple[Condition, Condition]:
        everything, nothing = Condition(self.column), Condition(self.column, codes=())
        is_ordinal = self.column.kind == "ordinal"
        if cut >= (len(self.column.categories) - 1 if is_ordinal else math.inf):
            return everything, nothing
        if is_ordinal and cut < 0:
            return nothing, everything
        cut = float(int(cut)) if is_ordinal else cut
        return Condition(self.column, at_most=cut), Condition(self.column, above=cut)
