"""Bring together the rows of a column whose values are mostly rare. Any other column is only counted."""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.plugin import Bools, Column, Dataset, Floats, Ints

MOST_ROWS = 2**21
"""Of a longer column of numbers, only as many of the values are looked at as make about this many rows."""

_STIRRER = 0x9E3779B97F4A7C15


class KnownRows(NamedTuple):
    """The rows that have a value in a column."""

    codes: Ints
    copies: Floats
    y: NDArray[Any]
    """The first target."""
    keys: NDArray[np.uint64]
    """Equal for equal rows."""


def rows_with_rare_values(
    dataset: Dataset, column: Column, is_rare: Callable[[Ints], Bools]
) -> KnownRows | None:
    """None if some values have fractions, or if most rows have a common one. `is_rare` is given each one's size."""
    one_in = -(-len(dataset) // MOST_ROWS)
    if column.kind == "numeric":
        counted = dataset.by_block(functools.partial(_count_numbers, column, one_in), [column.name])
        if any(own is None for own in counted):
            return None
        numbers, counts = map(np.concatenate, zip(*filter(None, counted), strict=True))
        sizes = np.bincount(np.unique(numbers, return_inverse=True)[1], counts)
    else:
        sizes = sum(dataset.by_block(functools.partial(_count_categories, column), [column.name]))  # type: ignore[assignment]
    if 2 * sizes[is_rare(sizes.astype(np.int64))].sum() <= sizes.sum():
        return None
    listed = dataset.by_block(functools.partial(_list_rows, column, one_in), dataset.table.names)
    cells, *others = map(np.concatenate, zip(*listed, strict=True))
    return KnownRows(np.unique(cells, return_inverse=True)[1], *others)


def _cells(column: Column, block: Dataset) -> NDArray[Any]:
    return block.table.cells[block.table.names.index(column.name)]


def _looked_at(column: Column, one_in: int, cells: NDArray[Any]) -> Bools:
    if column.kind != "numeric":
        return cells >= 0
    stirred = (np.add(cells, 0.5, dtype=np.float64).view(np.uint64) >> 8) * np.uint64(_STIRRER) >> 40
    return (cells == cells) & (stirred % one_in == 0)  # type: ignore[no-any-return]


def _count_categories(column: Column, block: Dataset) -> NDArray[Any]:
    copies = None if block.weights is None else block.copies
    return np.bincount(_cells(column, block).astype(np.intp) + 1, copies, len(column.categories) + 1)[1:]


def _count_numbers(column: Column, one_in: int, block: Dataset) -> tuple[Floats, Floats] | None:
    cells = _cells(column, block)
    if (np.abs(cells - np.rint(cells)) > 0).any():
        return None
    rows = _looked_at(column, one_in, cells)
    numbers, codes = np.unique(cells[rows], return_inverse=True)
    return numbers, np.bincount(codes, block.copies[rows]).astype(np.float64)


def _list_rows(column: Column, one_in: int, block: Dataset) -> tuple[NDArray[Any], ...]:
    cells = _cells(column, block)
    rows = _looked_at(column, one_in, cells)
    y = block.y.reshape(len(block), -1)[:, 0]
    return cells[rows], block.copies[rows], y[rows], block.row_keys(by_rank=False)[rows]
