"""A table as the builder reads it: typed columns of numbers or category codes."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import Any, Literal

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import frozen
from dtcore.data.matching import NO_MATCH, Matcher
from dtcore.data.notation import Notation
from dtcore.data.phrases import first_few
from dtcore.data.scalars import python_values
from dtcore.data.values import Coded, Measures, Time, Values
from dtcore.errors import DataError, suggest

Kind = Literal["numeric", "ordinal", "categorical"]
Key = str | int
"""A column's name or position."""


@attrs.frozen
class Column:
    """What a column is, without its cells. A tree keeps these."""

    name: str
    kind: Kind
    categories: tuple[Any, ...] = ()
    """The values of an ordinal or categorical column, in order, with the types they came in."""
    declared: bool = False
    """The categories were declared, so they stay even where no row has them."""
    time: Time = None
    """A numeric column of dates or times holds seconds since 1970-01-01 UTC."""
    positional: bool = False
    """The input gave no name, so `name` is made up."""
    origin: tuple[int, int] | None = attrs.field(default=None, eq=False, repr=False)
    """Its position in an input without names, and that input's width, if some columns were left out."""
    notation: Notation = attrs.field(default=Notation(), eq=False, repr=False)
    """How its file wrote numbers, dates and missing values. `read_table(like=)` reads others the same way."""
    bits: int = attrs.field(default=64, eq=False, repr=False, kw_only=True)
    """32 or 16 if its numbers came as narrow floats. A saved tree has no need of it."""

    @cached_property
    def matcher(self) -> Matcher:
        """Finds a value among the categories."""
        return Matcher(self.categories)


@attrs.frozen(eq=False, repr=False)
class Table:
    """Columns of equal length."""

    columns: tuple[Column, ...]
    cells: tuple[NDArray[Any], ...]
    """For each column: float64 with NaN for missing, or signed integer codes with -1 for missing."""
    n_rows: int
    notes: tuple[str, ...] = ()
    """The guesses that a file reader made."""
    left_out: str | None = None
    """The name of a column of row numbers that the reader dropped. `ignore=` may still name it."""

    @classmethod
    def of_cells(cls, columns: tuple[Column, ...], encoded: NDArray[Any]) -> "Table":
        """From `encoded[row, column]`: numbers and positions of categories, with NaN for missing."""
        cells = (
            np.ascontiguousarray(own)
            if column.kind == "numeric"
            else np.nan_to_num(own, nan=-1).astype(np.int32)
            for column, own in zip(columns, encoded.T, strict=True)
        )
        return cls(columns, tuple(map(frozen, cells)), len(encoded))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(column.name for column in self.columns)

    @property
    def shape(self) -> tuple[int, int]:
        return self.n_rows, len(self.columns)

    def __len__(self) -> int:
        return self.n_rows

    def __contains__(self, name: object) -> bool:
        return name in self.names

    __iter__ = None  # Rows or columns? `to_rows` and `names` say which.

    def __getitem__(self, key: Key) -> list[Any]:
        """A column's values, with None for missing."""
        return self._decoded(self.position(key))

    def __repr__(self) -> str:
        shown = first_few(f"{column.name} ({column.time or column.kind})" for column in self.columns)
        return f"<Table of {self.n_rows:,} rows x {len(self.columns):,} columns: {shown}>"

    def position(self, key: Key) -> int:
        """Where the column of this name is."""
        return find_columns([key], self.names)[0]

    def column(self, key: Key) -> Column:
        return self.columns[self.position(key)]

    def values(self, position: int) -> Values:
        """A column in the form that all input is read into."""
        column, cells = self.columns[position], self.cells[position]
        if column.kind == "numeric":
            return Measures(cells, None, True, column.time, column.bits)
        return Coded(cells, column.categories, column.declared, column.kind == "ordinal")

    def select(self, *keys: Key | Iterable[Key]) -> "Table":
        """These columns, in this order."""
        return self._at(list(dict.fromkeys(self._positions(keys))))

    def drop(self, *keys: Key | Iterable[Key]) -> "Table":
        """All columns but these."""
        dropped = set(self._positions(keys))
        return self._at([position for position in range(len(self.columns)) if position not in dropped])

    def take(self, rows: Any) -> "Table":
        """The rows at these positions, in this slice or under this mask, as if only they had been read."""
        rows = row_positions(rows, self.n_rows)
        columns, cells = list(self.columns), []
        for position, column in enumerate(self.columns):
            values = self.values(position).take(rows)
            cells.append(values.codes if isinstance(values, Coded) else values.array)
            if isinstance(values, Coded) and values.categories is not column.categories:
                columns[position] = attrs.evolve(column, categories=values.categories)
        return Table(tuple(columns), tuple(cells), len(rows), self.notes, self.left_out)

    def missing_counts(self) -> dict[str, int]:
        """For each column, how many rows have no value."""
        return {name: int(self.values(i).missing().sum()) for i, name in enumerate(self.names)}

    def to_dict(self) -> dict[str, list[Any]]:
        """Each column's values by its name."""
        return {name: self._decoded(position) for position, name in enumerate(self.names)}

    def to_rows(self) -> list[list[Any]]:
        """Each row's values."""
        return [list(row) for row in zip(*self.to_dict().values(), strict=True)]

    def _decoded(self, position: int) -> list[Any]:
        values = python_values(self.values(position).user_values())
        return [None if value != value else value for value in values]

    def _positions(self, keys: tuple[Key | Iterable[Key], ...]) -> list[int]:
        return find_columns([key for group in keys for key in as_keys(group)], self.names)

    def _at(self, positions: list[int]) -> "Table":
        columns = tuple(self.columns[position] for position in positions)
        return attrs.evolve(
            self, columns=columns, cells=tuple(self.cells[position] for position in positions)
        )


def row_positions(rows: Any, n_rows: int) -> NDArray[np.intp]:
    """The positions that a slice, a mask or a list of positions stands for."""
    rows = np.arange(*rows.indices(n_rows)) if isinstance(rows, slice) else np.asarray(rows)
    if rows.dtype.kind == "b" and rows.shape == (n_rows,):
        return np.flatnonzero(rows)
    if rows.ndim != 1 or (
        len(rows) and (rows.dtype.kind not in "iu" or not -n_rows <= rows.min() <= rows.max() < n_rows)
    ):
        raise DataError(
            f"Rows must be a slice, a mask of {n_rows:,} booleans, or positions below {n_rows:,}."
        )
    return np.asarray(rows, np.intp)


def as_keys(keys: Any) -> list[Any]:
    """None, one column or several, as a list."""
    if keys is None:
        return []
    return [keys] if isinstance(keys, str) or not isinstance(keys, Iterable) else list(keys)


def find_columns(keys: Iterable[Any], names: Sequence[str]) -> list[int]:
    """The position of each key: a name, in any case or padding that is unambiguous, or a position."""
    positions = []
    matcher = Matcher(names)
    for key in keys:
        if isinstance(key, bool | np.bool_):
            raise DataError("Give columns by name or by position, not as booleans.")
        if isinstance(key, slice):
            raise DataError("Give columns by name or by position. For some rows of a table, use its take().")
        if isinstance(key, int | np.integer):
            if not -len(names) <= key < len(names):
                raise DataError(f"There is no column at position {key}: the table has {len(names)} columns.")
            positions.append(int(key) % len(names))
        elif (position := matcher.find(str(key))) != NO_MATCH:
            positions.append(position)
        else:
            raise DataError(f"There is no column {key!r}. {suggest(str(key), names)}")
    return positions
