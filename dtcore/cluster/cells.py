"""One node's known rows of one column, added up by value and label. The cells of blocks add up to the whole's."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, frozen, sum_by
from dtcore.cluster.blocks import join
from dtcore.index.columns import sort_numbers
from dtcore.kernels.layouts import COLUMN, SPAN, STOP, UNIT_WEIGHTS, SortedLists
from dtcore.kernels.merging import add_up_cells, list_cells
from dtcore.rows.segments import Segments


class Cells(NamedTuple):
    values: Floats
    """[cell]: a number, or a category's position."""
    labels: NDArray[np.uint16]
    weights: Floats
    """[cell], or UNIT_WEIGHTS before they are added up."""
    terms: Floats
    """[sum, cell]"""

    @classmethod
    def at_value(cls, value: float, statistics: Floats, n_labels: int) -> "Cells":
        """Some rows' totals, as if they all had one value."""
        labels = np.flatnonzero(statistics[:n_labels] > 0)
        terms = statistics[n_labels:, None] * (np.arange(len(labels)) == 0)
        return cls(np.full(len(labels), value), labels.astype(np.uint16), statistics[labels], terms)

    @classmethod
    def joined(cls, parts: Sequence["Cells"]) -> "Cells":
        values, labels, weights, terms = zip(*parts, strict=True)
        return cls(join(values), join(labels), join(weights), np.hstack(terms))

    def take(self, cells: slice) -> "Cells":
        return Cells._make(array[..., cells] for array in self)

    def totals(self, n_labels: int) -> Floats:
        """[statistic]"""
        weights = self.weights if len(self.weights) else None
        return np.append(sum_by(self.labels, weights, n_labels), self.terms.sum(axis=1))

    def in_order(self, n_labels: int) -> "Cells":
        """By rising value, with one cell for each value and label, and none for the missing."""
        size = len(self.values)
        codes, items = np.empty(size, np.int32), np.empty(size, np.uint32)
        levels = sort_numbers(self.values, codes, items) if size else np.empty(0)
        del codes
        given = (np.ascontiguousarray(array) for array in self[1:])
        made = np.empty(size), np.empty(size, np.uint16), np.empty(size), np.empty((len(self.terms), size))
        n_cells = add_up_cells(items, levels, tuple(map(frozen, given)), np.empty(n_labels, np.int64), made)
        return Cells._make(array if n_cells == size else array[..., :n_cells].copy() for array in made)

    def segments(self, column: int, gap: float, *, are_codes: bool = False) -> Segments:
        """Of the first node. Its sources are the values if those `are_codes`, and otherwise the cells' positions."""
        size = len(self.values)
        items, fields = np.empty((1, size), np.uint32), np.zeros((SPAN + 1, 1), np.int64)
        list_cells(frozen(np.ascontiguousarray(self.values)), gap, items[0])
        fields[[COLUMN, STOP, SPAN], 0] = column, size, 1
        sources = self.values.astype(np.uint32) if are_codes else np.arange(size, dtype=np.uint32)
        arrays: Any = (np.require(array, requirements=["C", "W"]) for array in self[1:])
        labels, weights, terms = arrays
        return Segments(
            fields, int(size > 1), SortedLists(items, labels, weights, terms, sources, True), size, size
        )


class Marks(NamedTuple):
    """What each row of a block adds to a table, whatever the column."""

    labels: NDArray[np.uint16]
    weights: Floats
    terms: Floats
    sums: list[slice]
    """Which statistics are each component's."""

    def cells(self, column: NDArray[np.generic]) -> Cells:
        values = column if column.dtype.kind == "f" else np.where(column < 0, np.nan, column)  # type: ignore[operator]
        return Cells(values, self.labels, self.weights, self.terms)  # type: ignore[arg-type]

    def totals(self, n_labels: int, rows: NDArray[np.bool_] | slice = slice(None)) -> Floats:
        weights = self.weights[rows] if len(self.weights) else UNIT_WEIGHTS
        return Cells(np.empty(0), self.labels[rows], weights, self.terms[:, rows]).totals(n_labels)


def sort_block(n_labels: int, marks: Marks, column: NDArray[np.generic]) -> Cells:
    return marks.cells(column).in_order(n_labels)


def merge(n_labels: int, parts: Sequence[Cells]) -> Cells:
    return parts[0] if len(parts) == 1 else Cells.joined(parts).in_order(n_labels)
