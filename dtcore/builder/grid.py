"""The training table as the kernels read it: ranks, sorted lists and bytes."""

import itertools
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, frozen
from dtcore.builder.tuning import Tuning
from dtcore.data import Table
from dtcore.kernels.order import HASH_BITS, mark_absent, pack_bytes, pack_keys, rank_few, rank_sorted
from dtcore.kernels.route import Codes
from dtcore.threads import Crew

MOST_BINS = 4096
"""Values times classes above which a column's counts no longer fit in the fastest cache."""

BLOCK_COLUMNS = 128
"""Columns that are counted together. Their bins then stay in cache."""

KEPT_CELLS = 2**22
"""A table of up to this many cells keeps all its distinct values while the tree grows."""


class Counted(NamedTuple):
    """Columns of one kind with so few values that a node's rows are counted by value."""

    ordered: bool
    columns: Ints
    packed: Ints
    """[row, slot]: the code plus 1, or 0 for missing, in a byte."""
    first_bin: Ints
    """[slot + 1]"""


class Grid:
    def __init__(self, table: Table, n_classes: int, gap: float, tuning: Tuning, crew: Crew) -> None:
        n_columns, n_rows = len(table.columns), table.n_rows
        self._table, self.gap = table, gap
        self._few = min(tuning.few_values, 255, MOST_BINS // n_classes)
        self._most_kept = n_rows if n_rows * n_columns <= KEPT_CELLS else n_rows // 32
        self._levels: dict[int, Floats] = {}
        self.codes = np.empty((n_columns, n_rows), np.int32)
        """[column, row]: a number's rank among the distinct values, or a category's position; -1 for missing."""
        self.as_codes = Codes(self.codes, np.empty(0), np.empty(0, np.int64))
        self.ordered = np.array([column.kind != "categorical" for column in table.columns])
        self.crowded: set[int] = set()
        """The columns in which some neighbouring values are within the gap."""
        self._n_values = [len(column.categories) for column in table.columns]
        self._is_counted = [False] * n_columns

        n_tasks = min(n_columns, crew.n_threads) if n_rows * n_columns >= tuning.thread_cells else 1
        crew.map(self._code_few, [range(task, n_columns, n_tasks) for task in range(n_tasks)])
        kinds: dict[tuple[bool, bool], list[int]] = {(a, b): [] for a in (True, False) for b in (True, False)}
        for column, kind in enumerate(zip(self._is_counted, self.ordered.tolist(), strict=True)):
            kinds[kind].append(column)
        if kinds[False, True] and n_rows * len(kinds[True, True]) < tuning.thread_cells // 4:
            kinds[False, True] += kinds[
                True, True
            ]  # one more round of hooks would cost more than counting saves
            kinds[True, True] = []

        self.listed = np.array(kinds[False, True] + kinds[False, False], np.int64)
        """The columns that are kept as sorted lists: the ordered ones, then the categorical ones."""
        self.n_ordered_lists = len(kinds[False, True])
        self._lists: NDArray[np.uint32] | None = np.empty(len(self.listed) * n_rows, np.uint32).reshape(
            -1, n_rows
        )
        if n_tasks > 1:
            crew.map(self._sort, range(len(self.listed)))
        else:
            for which in range(len(self.listed)):
                self._sort(which)
        self.counted = [
            self._count(ordered, columns)
            for ordered in (True, False)
            for columns in _in_blocks(
                kinds[True, ordered], crew.n_threads if n_rows >= 4 * tuning.thread_cells else 1
            )
        ]
        self.widths = np.where(self.ordered, 2, self._n_values)
        """[column]: the most branches that its test can have."""
        self.n_branches = int(np.add.reduce(self.widths))

        self.incomplete = incomplete = (self.codes.min(axis=1) < 0).nonzero()[0]
        self.n_incomplete = len(incomplete)
        self.absent = np.zeros((-(-len(incomplete) // 32), n_rows), np.uint32)
        """[slot // 32, row]: a bit for each column that lacks any values, set where this row does."""
        if len(incomplete):
            mark_absent(self.codes, incomplete, self.absent)
        self.missing_slot = np.full(n_columns, len(incomplete))
        """[column]: its slot. Complete columns share one past the end."""
        self.missing_slot[incomplete] = np.arange(len(incomplete))

    def take_lists(self) -> NDArray[np.uint32]:
        """The root's sorted lists, which are given up so that they can be freed once it is split."""
        lists, self._lists = self._lists, None
        assert lists is not None
        return lists

    def levels(self, column: int) -> Floats:
        """The distinct values of an ordered column, in order."""
        if column in self._levels:
            return self._levels[column]
        if self._table.columns[column].kind != "numeric":
            return np.arange(self._n_values[column], dtype=np.float64)
        levels = np.empty(self._n_values[column] + 1)  # the spare place takes the missing rows
        levels[self.codes[column]] = self._table.cells[column]
        self._levels[column] = levels[:-1] + 0.0  # -0.0 becomes 0.0
        return self._levels[column]

    def _code_few(self, columns: range) -> None:
        scratch = np.empty(1 << HASH_BITS, np.uint8), np.empty(self._few + 1, np.int32)
        for column in columns:
            cells = self._table.cells[column]
            if self._table.columns[column].kind != "numeric":
                self.codes[column] = cells
                self._is_counted[column] = self._n_values[column] <= self._few
                continue
            levels = np.empty(self._few)
            # A glance at the first rows saves copying a strided column that has many values.
            if not cells.flags.contiguous and len(cells) > 4096:
                head = _plain(cells[:4096])
                if rank_few(head, self.codes[column, :4096], levels, *scratch) < 0:
                    continue
            n_levels = rank_few(_plain(cells), self.codes[column], levels, *scratch)
            if n_levels >= 0:
                levels = levels[:n_levels]
                levels.sort()
                self._keep_levels(column, levels)
                self._is_counted[column] = column not in self.crowded

    def _sort(self, which: int) -> None:
        assert self._lists is not None
        column = int(self.listed[which])
        cells, codes = self._table.cells[column], self.codes[column]
        is_numeric = self._table.columns[column].kind == "numeric"
        values = _plain(cells if is_numeric else np.where(codes < 0, np.nan, codes))
        ranks = codes if is_numeric else np.empty_like(codes)
        row_mask = (1 << len(values).bit_length()) - 1
        keys, levels = np.empty(len(values), np.int64), np.empty(len(values))
        pack_keys(values, row_mask, keys)
        keys.sort()
        n_levels = rank_sorted(values, keys, row_mask, ranks, self._lists[which], levels)
        if n_levels < 0:
            n_levels = rank_sorted(values, values.argsort(), row_mask, ranks, self._lists[which], levels)
        if is_numeric:
            self._keep_levels(column, levels[:n_levels])

    def _keep_levels(self, column: int, levels: Floats) -> None:
        self._n_values[column] = len(levels)
        if self.gap and (levels[:-1] + self.gap >= levels[1:]).any():
            self.crowded.add(column)
        # Keeping every column's values could double the memory; those not kept are found again when needed.
        if column in self.crowded or len(levels) <= self._most_kept:
            self._levels[column] = levels.copy()

    def _count(self, ordered: bool, members: list[int]) -> Counted:
        columns = np.array(members)
        first_bin = np.array([0, *itertools.accumulate(self._n_values[column] + 1 for column in members)])
        packed = np.empty((self._table.n_rows, len(members)), np.uint8)
        pack_bytes(self.codes, columns, packed)
        return Counted(ordered, columns, packed, first_bin.astype(np.uint32))


def _in_blocks(columns: list[int], n_blocks: int) -> list[list[int]]:
    size = min(-(-len(columns) // n_blocks), BLOCK_COLUMNS) or 1
    return [columns[start : start + size] for start in range(0, len(columns), size)]


def _plain(cells: NDArray[Any]) -> Floats:
    """One layout for every input, so that each kernel is compiled once."""
    return frozen(np.ascontiguousarray(cells, np.float64))
