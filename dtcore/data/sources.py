"""Taking any kind of table apart into its names and its columns, still in their own library's form."""

import contextlib
import math
import os
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set, Sized
from itertools import chain
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore import limits
from dtcore.data.libraries import library_of
from dtcore.data.notation import Notation
from dtcore.data.table import Table, as_keys, find_columns
from dtcore.errors import DataError, DataTypeError

_ONE_DIMENSION = (
    "X must be a table of rows and columns, not a flat list of values. "
    "Reshape your data: [values] is one row, and [[value] for value in values] one column."
)


@attrs.define(eq=False)
class Source:
    """A table's columns, not yet read."""

    columns: Sequence[Any]
    n_rows: int
    labels: Sequence[Any] | None = None
    """The columns' names as they came, which need not be text. None if the input has none."""
    made_up: bool = False
    """The labels are those that a Table made up."""
    notations: Sequence[Notation] = ()
    """For each column of a Table, how its file wrote it."""

    @property
    def named(self) -> bool:
        return self.labels is not None and not self.made_up

    def names(self) -> list[str]:
        if self.labels is None:
            return [f"x{position}" for position in range(len(self.columns))]
        return list(map(str, self.labels))

    def find(self, keys: Any, names: Sequence[str]) -> list[int]:
        """The positions of a list or a mask of columns. An integer is a position, unless it is a label."""
        keys = as_keys(keys)
        if not keys:
            return []
        if len(keys) == len(names) and all(isinstance(key, bool | np.bool_) for key in keys):
            return [position for position, chosen in enumerate(keys) if chosen]
        if self.labels is not None and not all(isinstance(key, str) for key in keys):
            by_label = dict(zip(self.labels, names, strict=True))
            keys = [key if isinstance(key, bool | str) else by_label.get(key, key) for key in keys]
        return find_columns(keys, names)


def open_source(X: Any) -> Source:
    source = _split(X)
    limits.check_limit(source.n_rows, limits.MAX_ROWS, "rows in the table")
    _check_width(len(source.columns))
    return source


def check_distinct(names: Sequence[str]) -> None:
    if len(set(names)) < len(names):
        name, count = Counter(names).most_common(1)[0]
        raise DataError(f"Duplicate column names: {count} columns are named {name!r}. Rename or drop some.")


def is_single(value: Any) -> bool:
    """Whether this is one cell's value, not a row or a column."""
    return isinstance(value, str | bytes) or not isinstance(value, Sized | Iterator) or value is np.ma.masked


def is_dask_frame(X: Any) -> bool:
    return hasattr(type(X), "to_delayed") and hasattr(type(X), "columns")


def dask_client(X: Any) -> Any:
    """The current client, if X is a Dask frame and there is one. Without one, a fit collects the frame."""
    if is_dask_frame(X) and "distributed" in sys.modules:
        with contextlib.suppress(ValueError):
            return sys.modules["distributed"].get_client()
    return None


def is_sparse(X: Any) -> bool:
    """Whether it is one of scipy's sparse matrices or arrays."""
    return hasattr(type(X), "tocsr")


def _check_width(n_columns: int) -> None:
    limits.check_limit(n_columns, limits.MAX_COLUMNS, "columns in the table")


def _split(X: Any) -> Source:
    if library := library_of(X):
        return _split_frame(X, library)
    if isinstance(X, np.ndarray):
        return _split_array(X)
    if isinstance(X, Table):
        made_up = all(column.positional for column in X.columns)
        values = [X.values(position) for position in range(len(X.columns))]
        return Source(values, X.n_rows, X.names, made_up, [column.notation for column in X.columns])
    if isinstance(X, list | tuple):
        return _split_rows(X)
    if is_sparse(X):
        what, advice = "cells, zeros included, in the sparse table", "Keep fewer rows or columns."
        limits.check_limit(math.prod(X.shape), limits.MAX_SPARSE_CELLS, what, advice)
        return _split_array(X.toarray(order="F"))
    if isinstance(X, Mapping):
        return _split_mapping(X)
    if isinstance(X, str | bytes | os.PathLike):
        raise DataTypeError(
            "X must be a table, not text or a path. Read a file with dtcore.read_table(path)."
        )
    return _split_other(X)


def _split_frame(X: Any, library: str) -> Source:
    if library == "pandas" and hasattr(type(X), "_iter_column_arrays"):
        # The public ways build a Series for each column, which costs more than reading it.
        return Source(list(X._iter_column_arrays()), len(X), X.columns.tolist())
    if library == "polars" and hasattr(X, "get_columns"):
        from dtcore.data.libraries.from_polars import frame_columns

        return Source(frame_columns(X), X.height, X.columns)
    if library == "pyarrow" and hasattr(X, "column_names"):
        return Source(X.columns, X.num_rows, X.column_names)
    if library == "pyarrow" and hasattr(X, "read_all"):
        return _split(X.read_all())
    if hasattr(X, "to_frame"):
        return _split(X.to_frame())
    return _split_other(X)


def _split_other(X: Any) -> Source:
    import narwhals

    frame = narwhals.from_native(X, pass_through=True)
    if isinstance(frame, narwhals.LazyFrame):
        return _split(frame.collect().to_native())
    if isinstance(frame, narwhals.DataFrame):
        native = frame.to_native()
        return _split(native if library_of(native) else frame.to_arrow())
    if hasattr(X, "__array__"):
        return _split_array(np.asarray(X))
    if isinstance(X, Iterable) and not isinstance(X, Set):
        return _split_rows(list(X))
    raise DataTypeError(
        f"X must be a data frame, a 2-D array, a list of rows or a dict of columns, not {type(X).__name__}."
    )


def _split_array(X: NDArray[Any]) -> Source:
    if X.dtype.names and X.ndim == 1:
        # Copied, since fields may be unaligned.
        return Source([X[name].copy() for name in X.dtype.names], len(X), X.dtype.names)
    if X.ndim == 1 and (X.dtype.kind == "O" or not len(X)):
        return _split_rows(X.tolist())
    if X.ndim != 2:
        raise DataError(_ONE_DIMENSION if X.ndim < 2 else f"X must have 2 dimensions, but it has {X.ndim}.")
    _check_width(X.shape[1])
    return Source(list((np.asarray(X) if isinstance(X, np.matrix) else X).T), len(X))


def _split_mapping(X: Mapping[Any, Any]) -> Source:
    if all(map(is_single, X.values())):
        return Source([[value] for value in X.values()], min(len(X), 1), list(X))
    columns = [list(column) if isinstance(column, Iterator) else column for column in X.values()]
    lengths = {name: 1 if is_single(column) else len(column) for name, column in zip(X, columns, strict=True)}
    first, n_rows = next(iter(lengths.items()))
    for name, length in lengths.items():
        if length != n_rows:
            raise DataError(
                f"Columns differ in length: {first!r} has {n_rows:,} values, {name!r} {length:,}."
            )
    return Source(columns, n_rows, list(X))


def _split_rows(rows: Sequence[Any]) -> Source:
    if not rows:
        return Source([], 0)
    if not set(map(type, rows)) <= {list, tuple}:
        if any(map(is_single, rows)):
            raise DataError(_ONE_DIMENSION)
        if any(isinstance(row, Set) for row in rows):
            raise DataTypeError("A row cannot be a set, whose values have no order.")
        keyed = [hasattr(row, "keys") for row in rows]
        if any(keyed):
            if not all(keyed):
                raise DataError("X mixes rows that are dicts with rows that are not.")
            rows = [row if isinstance(row, dict) else dict(row) for row in rows]
            labels = list(dict.fromkeys(chain.from_iterable(rows)))
            _check_width(len(labels))
            return Source([[row.get(label) for row in rows] for label in labels], len(rows), labels)
        rows = [list(row) if isinstance(row, Iterator) else row for row in rows]
    width = len(rows[0])
    if len(set(map(len, rows))) > 1:
        position, row = next((i, row) for i, row in enumerate(rows) if len(row) != width)
        raise DataError(
            f"Rows differ in length: row 0 has {width} values, and row {position} has {len(row)}."
        )
    _check_width(width)
    cells = list(chain.from_iterable(rows))
    columns = [cells[position::width] for position in range(width)]
    return Source(columns, len(rows), getattr(rows[0], "_fields", None))
