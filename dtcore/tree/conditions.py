"""Tests and the conditions of their branches, in the user's own values."""

import abc
import bisect
import datetime
import itertools
import math
from collections.abc import Mapping, Sequence
from typing import Any

import attrs

from dtcore.arrays import Floats, Ints, Records
from dtcore.data.scalars import to_number
from dtcore.data.table import Column
from dtcore.errors import DataError
from dtcore.kernels.records import CATEGORIES, CUT, INTERVALS, KNOWN, LINEAR, NONE
from dtcore.tree.terms import Term, read_terms, weighted_sum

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
    terms: tuple[Term, ...] = ()
    """Those of a linear test. The condition is then on their sum, and `column` is only the first one's."""

    @property
    def low(self) -> Any:
        """`above` as the user's value, or None."""
        return self.above if self.above is None or self.terms else value_at_cut(self.column, self.above)

    @property
    def high(self) -> Any:
        """`at_most` as the user's value, or None."""
        return self.at_most if self.at_most is None or self.terms else value_at_cut(self.column, self.at_most)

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
        """Whether an encoded cell, or the sum of the terms, meets it. A missing one never does."""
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
            return Condition(self.column, above, at_most, terms=self.terms)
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
class Test(abc.ABC):
    """A node's test, or one of its surrogates: which branch each known value takes.

    It is a `Cut`, `Intervals`, `Categories`, `Known` or `Linear`. There are no other kinds.
    """

    __test__ = False  # not one for pytest to collect

    column: Column
    position: int
    """Of the column in `tree.columns`."""
    n_branches: int

    @property
    def cut(self) -> float | None:
        """The threshold as stored, if it has just one."""
        return None

    @property
    def threshold(self) -> Any:
        """`cut` as the user's value: a number, a date, a time or a level."""
        return None if self.cut is None else value_at_cut(self.column, self.cut)

    @property
    def groups(self) -> tuple[tuple[Any, ...], ...]:
        """For each branch, the listed categories that take it."""
        return ((),) * self.n_branches

    @property
    def terms(self) -> tuple[Term, ...]:
        """Those of a linear test; otherwise none."""
        return ()

    def value_in(self, cells: Floats) -> float:
        """What it looks at in one encoded row; NaN if the row has no value for it."""
        return cells.item(self.position)

    def branch_of(self, value: float) -> int | None:
        """The branch for an encoded value; None if it is missing or the test has no branch for it."""
        return self._branch_of_known(value) if value == value else None

    @abc.abstractmethod
    def _branch_of_known(self, value: float) -> int | None: ...

    @abc.abstractmethod
    def conditions(self) -> tuple[Condition, ...]:
        """For each branch, the known values that take it."""

    def leftover(self) -> Condition:
        """The known values that have no branch. At a node's own test, their rows end at the node."""
        return self._nothing()

    def _everything(self) -> Condition:
        return Condition(self.column, terms=self.terms)

    def _nothing(self) -> Condition:
        return Condition(self.column, codes=(), terms=self.terms)

    def _by_branch(self, reached: Mapping[int | None, Condition]) -> tuple[Condition, ...]:
        return tuple([reached.get(branch) or self._nothing() for branch in range(self.n_branches)])

    def _sides(self, cut: float) -> tuple[Condition, Condition]:
        """The values up to a threshold, and those above it."""
        column, terms = self.column, self.terms
        is_ordinal = column.kind == "ordinal"
        if cut >= (len(column.categories) - 1 if is_ordinal else math.inf):
            return self._everything(), self._nothing()
        if is_ordinal and cut < 0:
            return self._nothing(), self._everything()
        cut = float(int(cut)) if is_ordinal else cut
        return Condition(column, at_most=cut, terms=terms), Condition(column, above=cut, terms=terms)


@attrs.frozen
class _Threshold(Test):
    """What `Cut` and `Linear` share."""

    cut: float
    below: int = 0
    """The branch for values up to the threshold."""
    otherwise: int | None = 1
    """The branch for values above it, if there is one."""

    def _branch_of_known(self, value: float) -> int | None:
        return self.below if value <= self.cut else self.otherwise

    def conditions(self) -> tuple[Condition, ...]:
        if self.below == self.otherwise:
            return self._by_branch({self.below: self._everything()})
        lower, upper = self._sides(self.cut)
        return self._by_branch({self.below: lower, self.otherwise: upper})

    def leftover(self) -> Condition:
        return self._sides(self.cut)[1] if self.otherwise is None else self._nothing()


@attrs.frozen
class Cut(_Threshold):
    """One threshold on a numeric or ordinal column."""


@attrs.frozen
class Linear(_Threshold):
    """One threshold on a weighted sum of numeric columns. `column` is the first term's.

    A row that lacks any of the columns has no value for the test.
    """

    terms: tuple[Term, ...] = attrs.field(kw_only=True)

    @property
    def threshold(self) -> float:
        return self.cut

    def value_in(self, cells: Floats) -> float:
        return weighted_sum(self.terms, cells)


@attrs.frozen
class Intervals(Test):
    """Rising thresholds on a numeric or ordinal column, with a branch up to each and one above the last."""

    bounds: tuple[float, ...]
    """As stored."""

    @property
    def thresholds(self) -> tuple[Any, ...]:
        """The bounds as the user's values."""
        return tuple(value_at_cut(self.column, bound) for bound in self.bounds)

    def _branch_of_known(self, value: float) -> int:
        return bisect.bisect_left(self.bounds, value)

    def conditions(self) -> tuple[Condition, ...]:
        ends = self._everything(), self._everything()
        pairs = itertools.pairwise([ends, *map(self._sides, self.bounds), ends])
        return self._by_branch({at: above & below for at, ((_, above), (below, _)) in enumerate(pairs)})


@attrs.frozen
class Categories(Test):
    """A branch for each of some categories. Several may share one."""

    listed: Mapping[int, int]
    """The branch for each listed category's code."""
    otherwise: int | None = None
    """The branch for any other category, if there is one."""

    @property
    def groups(self) -> tuple[tuple[Any, ...], ...]:
        return tuple(
            tuple(self.column.categories[code] for code in codes) for codes in self._codes_by_branch()
        )

    def _branch_of_known(self, value: float) -> int | None:
        return self.listed.get(int(value), self.otherwise)

    def conditions(self) -> tuple[Condition, ...]:
        found = [Condition(self.column, codes=tuple(codes)) for codes in self._codes_by_branch()]
        if self.otherwise is not None:
            found[self.otherwise] = self._all_but(
                [c for c, to in self.listed.items() if to != self.otherwise]
            )
        return tuple(found)

    def leftover(self) -> Condition:
        return self._all_but(list(self.listed)) if self.otherwise is None else self._nothing()

    def _codes_by_branch(self) -> list[list[int]]:
        codes: list[list[int]] = [[] for _ in range(self.n_branches)]
        for code, branch in self.listed.items():
            codes[branch].append(code)
        return codes

    def _all_but(self, codes: list[int]) -> Condition:
        return Condition(self.column, codes=tuple(codes), negated=True) if codes else self._everything()


@attrs.frozen
class Known(Test):
    """Every known value of a column takes branch 0. Branch 1 has the whole share of the missing ones."""

    def _branch_of_known(self, value: float) -> int:
        return 0

    def conditions(self) -> tuple[Condition, ...]:
        return self._by_branch({0: self._everything()})


def read_test(
    record: Any, groups: Ints, bounds: Floats, terms: Records, columns: Sequence[Column], n_branches: int
) -> Test:
    """The view of one TEST record, or of its tuple. The three arrays are those that it lists its values in."""
    cut, kind, position, below, otherwise, first, size = record if type(record) is tuple else record.item()
    start, otherwise = (columns[position], position, n_branches), None if otherwise == NONE else otherwise
    if kind == CUT:
        return Cut(*start, cut, below, otherwise)
    own = slice(first, first + size)
    if kind == CATEGORIES:
        return Categories(*start, dict(groups[own].tolist()), otherwise)
    if kind == INTERVALS:
        return Intervals(*start, tuple(bounds[own].tolist()))
    if kind == KNOWN:
        return Known(*start)
    if kind == LINEAR:
        return Linear(*start, cut, below, otherwise, terms=read_terms(terms[own], columns))
    raise DataError(f"There is no test of kind {kind}.")
