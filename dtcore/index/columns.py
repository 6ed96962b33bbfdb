"""Each column's codes and order."""

import itertools
import threading
from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, frozen, lazy
from dtcore.data import Sample, Table
from dtcore.index.keys import make_keys
from dtcore.index.packed import packed_rows
from dtcore.kernels.extremes import PackedRows
from dtcore.kernels.histograms import BinnedColumns
from dtcore.kernels.order import (
    HASH_SIZE,
    filter_lists,
    mark_absent,
    pack_bytes,
    pack_keys,
    rank_few,
    rank_sorted,
    sort_codes,
)
from dtcore.kernels.packing import FLAGS_PER_WORD
from dtcore.kernels.route import Codes
from dtcore.threads import ThreadPool
from dtcore.tuning import Tuning

MOST_BINS = 4096
"""Values times labels above which a column's histogram no longer fits in the fastest cache."""

BLOCK_COLUMNS = 128
"""Columns whose histograms are built together. Their bins then stay in cache."""

KEPT_CELLS = 2**22
"""A table of up to this many cells keeps all its distinct values while the tree grows."""

Lists = NDArray[np.uint32]


class ColumnIndex:
    """A table's columns as ranks. A column with few values is binned, and any other gets a sorted list.

    It never changes, but for what it works out when first asked.
    """

    def __init__(
        self,
        table: Table,
        n_labels: int,
        gap: float,
        tuning: Tuning,
        pool: ThreadPool,
        bins: int | None = None,
    ) -> None:
        """With `bins`, it serves many trees that each try few columns at a node, and so it orders few in advance.

        An ordered column is then cut only between that many bins at each node. 0 stands for no limit.
        """
        n_columns, n_rows = len(table.columns), table.n_rows
        self._table, self._pool, self._lock = table, pool, threading.Lock()
        self._few = min(tuning.few_values, 255, MOST_BINS // n_labels)
        self._most_kept = n_rows if n_rows * n_columns <= KEPT_CELLS else n_rows // 32
        self.bins = bins
        self._packed: dict[bool, PackedRows] = {}
        self._levels: dict[int, Floats] = {}
        self._n_values = [len(column.categories) for column in table.columns]
        self._is_binned = [False] * n_columns
        self._n_tasks = min(n_columns, pool.n_threads) if n_rows * n_columns >= tuning.thread_cells else 1
        self._codes = np.empty((n_columns, n_rows), np.int32)
        self.codes = frozen(self._codes)
        """[column, row]: a number's rank among the distinct values, or a category's position; -1 for missing."""
        self._describe_kinds()
        self.gap = gap
        """Neighbouring values that are no further apart than this are never cut."""
        self.near_equal: set[int] = set()
        """The columns that have such neighbours."""

        self._for_each(self._rank_if_few, n_columns)
        kinds: dict[tuple[bool, bool], list[int]] = {(a, b): [] for a in (True, False) for b in (True, False)}
        for column, kind in enumerate(zip(self._is_binned, self.ordered.tolist(), strict=True)):
            kinds[kind].append(column)
        if bins is None and kinds[False, True] and n_rows * len(kinds[True, True]) < tuning.thread_cells // 4:
            # One more round of hooks would cost more than the histograms save.
            kinds[False, True], kinds[True, True] = kinds[False, True] + kinds[True, True], []

        if bins and bins * n_labels <= 4 * MOST_BINS:
            many = kinds[False, True]
            self._for_each(lambda which: self._sort(many[which], np.empty(n_rows, np.uint32)), len(many))
            kinds[True, True] += [column for column in many if column not in self.near_equal]
            kinds[False, True] = [column for column in many if column in self.near_equal]

        self.listed = np.array(kinds[False, True] + kinds[False, False], np.int64)
        """[list]: the columns that have sorted lists. The ordered ones come first."""
        self.n_ordered_lists = len(kinds[False, True])
        lists = np.empty(len(self.listed) * n_rows, np.uint32).reshape(-1, n_rows)
        self._for_each(lambda which: self._sort(int(self.listed[which]), lists[which]), len(lists))
        self._lists: Lists | None = lists
        n_blocks = pool.n_threads if n_rows >= 4 * tuning.thread_cells else 1
        few, self.binned = (kinds[True, True], kinds[True, False]), list[BinnedColumns]()
        if bins is None:
            self.binned += (self._bin(block) for own in few for block in _blocks(own, n_blocks))
        self.keys = None if bins is None else make_keys(self.codes, self._n_values, *few, bins)
        self._lay_out((self.codes.min(axis=1) < 0).nonzero()[0])
        self.absent = np.zeros((-(-len(self.incomplete) // FLAGS_PER_WORD), n_rows), np.uint32)
        """[word, row]: absence flags (see `kernels.packing`)."""
        if len(self.incomplete):
            mark_absent(self.codes, self.incomplete, self.absent)
        self.ranks_only = Codes(self.codes, np.empty(0), np.empty(0, np.int64))
        """For routing rows by any tests but linear ones."""

    def _describe_kinds(self) -> None:
        self.ordered = frozen(np.array([one.kind != "categorical" for one in self._table.columns], np.bool_))
        self.has_categories = not self.ordered.all()

    def _lay_out(self, incomplete: Ints) -> None:
        self.widths = np.where(self.ordered, 2, np.maximum(self._n_values, 2)).astype(np.int64)
        """[column]: the branches for which its test needs room."""
        self.n_branches = int(np.add.reduce(self.widths))
        self.incomplete = incomplete
        """[slot]: the columns that lack any value."""
        self.slots = np.full(len(self.ordered), len(incomplete))
        """[column]: its slot. Complete columns share one past the end."""
        self.slots[incomplete] = np.arange(len(incomplete))

    @lazy
    def with_values(self) -> Codes:
        """For routing rows by any tests."""
        levels = [
            self.levels(column) if is_ordered else np.empty(0)
            for column, is_ordered in enumerate(self.ordered)
        ]
        return Codes(self.codes, np.concatenate(levels), np.cumsum([0, *map(len, levels)]))

    @lazy
    def list_of(self) -> Ints:
        """[column]: its sorted list, or -1."""
        which = np.full(len(self.ordered), -1)
        which[self.listed] = np.arange(len(self.listed))
        return which

    def packed(self, gaps_differ: bool) -> PackedRows:
        """The rows in the form that tells which columns vary. With `gaps_differ`, missing counts as a value."""
        gaps_differ = gaps_differ or not len(self.incomplete)
        with self._lock:
            if gaps_differ not in self._packed:
                coarse_bits = (
                    np.zeros(len(self.codes), np.int64) if self.keys is None else self.keys.coarse_bits
                )
                self._packed[gaps_differ] = packed_rows(self.codes, self._n_values, coarse_bits, gaps_differ)
            return self._packed[gaps_differ]

    def lists_of(self, samples: list[Sample], *, once: bool) -> Lists:
        """[list, entry]: the sorted lists of these samples, end to end, for the caller to keep.

        With `once`, no other call is expected. The index then gives up its own lists, which would add half the
        table's size to the memory of a fit. If they are needed after all, it makes them again from the codes.
        """
        n_rows, n_entries = self._table.n_rows, sum(map(len, samples))
        with self._lock:
            if (lists := self._lists) is None:
                lists = np.empty(len(self.listed) * n_rows, np.uint32).reshape(-1, n_rows)
                for items, column in zip(lists, self.listed.tolist(), strict=True):
                    sort_codes(self.codes[column], np.zeros(self._n_values[column] + 1, np.int64), items)
            is_given_up = once and len(samples) == 1 and n_entries == n_rows
            self._lists = None if is_given_up else lists
        if is_given_up:
            return lists
        kept, start = np.empty(len(lists) * (n_entries + 1), np.uint32).reshape(-1, n_entries + 1), 0
        for sample in samples if len(lists) else ():
            entries = np.full(n_rows, -1, np.int32)
            entries[sample.rows] = np.arange(start, start + len(sample))
            filter_lists(lists, entries, kept, start)
            start += len(sample)
        return kept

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

    def levels_in(self, column: int, sample: Sample) -> Floats:
        """Those of them that a sample has. An ordinal column keeps all its levels, and a forest's trees share all."""
        levels = self.levels(column)
        if (
            self.bins is not None
            or len(sample) == self._table.n_rows
            or self._table.columns[column].kind != "numeric"
        ):
            return levels
        occurs = np.zeros(len(levels) + 1, np.bool_)
        occurs[self.codes[column].take(sample.rows)] = True
        return levels[occurs[:-1]]

    def values_at(self, columns: Ints, codes: Ints) -> Floats:
        """The values of `codes[..., i]` in `columns[i]`: numbers, or positions of categories. NaN for missing."""
        values = np.where(codes < 0, np.nan, codes)
        for column, at in by_column(columns):
            if self._table.columns[column].kind == "numeric" and len(levels := self.levels(column)):
                values[..., at] = np.where(codes[..., at] < 0, np.nan, levels[codes[..., at]])
        return values

    def ranks_at(self, columns: Ints, thresholds: Floats) -> Floats:
        """The rank of the last value of `columns[i]` that is at most `thresholds[i]`."""
        ranks = np.empty(len(columns))
        for column, at in by_column(columns):
            ranks[at] = self.levels(column).searchsorted(thresholds[at], "right") - 1
        return ranks

    def _for_each(self, work: Any, size: int) -> None:
        if self._n_tasks > 1:
            self._pool.map(work, range(size))
        else:
            for at in range(size):
                work(at)

    def _rank_if_few(self, column: int) -> None:
        cells, codes = self._table.cells[column], self._codes[column]
        if self._table.columns[column].kind != "numeric":
            codes[:] = cells
            self._is_binned[column] = self._n_values[column] <= self._few
            return
        levels, scratch = (
            np.empty(self._few),
            (np.empty(HASH_SIZE, np.uint8), np.empty(self._few + 1, np.int32)),
        )
        # A glance at the first rows saves copying a strided column that has many values.
        is_long_and_strided = not cells.flags.contiguous and len(cells) > 4096
        if is_long_and_strided and rank_few(_plain(cells[:4096]), codes[:4096], levels, *scratch) < 0:
            return
        if (n_levels := rank_few(_plain(cells), codes, levels, *scratch)) >= 0:
            levels = levels[:n_levels]
            levels.sort()
            self._keep_levels(column, levels)
            self._is_binned[column] = column not in self.near_equal

    def _sort(self, column: int, items: Lists) -> None:
        cells, codes = self._table.cells[column], self._codes[column]
        if self._table.columns[column].kind != "numeric" or self._is_binned[column]:
            sort_codes(self.codes[column], np.zeros(self._n_values[column] + 1, np.int64), items)
            return
        self._keep_levels(column, sort_numbers(cells, codes, items))

    def _keep_levels(self, column: int, levels: Floats) -> None:
        self._n_values[column] = len(levels)
        if self.gap and (levels[:-1] + self.gap >= levels[1:]).any():
            self.near_equal.add(column)
        # Keeping every column's values could double the memory; those not kept are found again when needed.
        if column in self.near_equal or len(levels) <= self._most_kept:
            self._levels[column] = levels.copy()

    def _bin(self, members: list[int]) -> BinnedColumns:
        columns = np.array(members)
        first_bin = np.array([0, *itertools.accumulate(self._n_values[column] + 1 for column in members)])
        packed = np.empty((self._table.n_rows, len(members)), np.uint8)
        pack_bytes(self.codes, columns, packed)
        return BinnedColumns(columns, packed, first_bin.astype(np.uint32))


def sort_numbers(cells: NDArray[Any], codes: Ints, items: Lists) -> Floats:
    """Fill a column's `codes` and its sorted list. Returns its distinct values, in order."""
    values, row_mask = _plain(cells), (1 << len(cells).bit_length()) - 1
    keys, levels = np.empty(len(values), np.int64), np.empty(len(values))
    pack_keys(values, row_mask, keys)
    keys.sort()
    n_levels = rank_sorted(values, keys, row_mask, codes, items, levels)
    if n_levels < 0:
        n_levels = rank_sorted(values, values.argsort(), row_mask, codes, items, levels)
    return levels[:n_levels]


def by_column(columns: Ints) -> list[tuple[int, Ints]]:
    """Each column that is listed, with the places at which it is."""
    order, start = columns.argsort(), 0
    places: list[tuple[int, Ints]] = []
    for column, size in enumerate(np.bincount(columns).tolist()):
        if size:
            places.append((column, order[start : start + size]))
            start += size
    return places


def _blocks(columns: list[int], n_blocks: int) -> list[list[int]]:
    size = min(-(-len(columns) // n_blocks), BLOCK_COLUMNS) or 1
    return [columns[start : start + size] for start in range(0, len(columns), size)]


def _plain(cells: NDArray[Any]) -> Floats:
    """One layout for every input, so that each kernel is compiled once."""
    return frozen(np.ascontiguousarray(cells, np.float64))
