"""What a forest predicts for encoded rows: the mean of its trees' outputs."""

import copy
import functools

import numpy as np

from dtcore import threads
from dtcore.arrays import Bools, Floats, Ints, frozen
from dtcore.data.precision import as_written, narrowed
from dtcore.errors import DataError
from dtcore.kernels.records import CUT, LINEAR, LINK, NO_BOUNDS, NO_TERMS, NO_TEST, Routes
from dtcore.kernels.voting import Rows, add_outputs, find_slots
from dtcore.models.forest.packing import PackedTrees, count_slots
from dtcore.tree import decide
from dtcore.tree.predictor import Predictor

LEAST_CELLS, CELLS_PER_NODE = 2**15, 10
"""A task has enough cells to repay bringing each tree into the cache, but so few that they stay there too."""

FEWEST_ROWS, MOST_ROWS = 64, 2**14

TREES_PER_CALL = 128
"""So that Ctrl-C is seen."""

ROWS_IN_FLIGHT = 128

SHARED_WORK = 2**16
"""Rows times trees, about a millisecond's worth, from which a second thread pays."""

_NO_ROUTES = Routes(NO_TEST, np.zeros(0, LINK), NO_TEST, np.empty((0, 2), np.int32), NO_BOUNDS, NO_TERMS)


class ForestPredictor:
    """A row's sum takes the trees in an order that no other row affects, so neither do threads."""

    def __init__(self, trees: PackedTrees) -> None:
        shared, self._trees = trees.shared, trees
        self._n_slots, self._costs = count_slots(shared["columns"]), shared["costs"]
        self._n_outputs = len(shared["outputs"] or shared["target"].categories) or 1
        self._own: dict[int, Predictor] = {}
        self._narrow: dict[int, int] = {}
        self.needed = np.zeros(len(self._n_slots), np.bool_)
        """[column]: some tree reads it."""
        self._has_slopes = any(rest.slopes for rest in trees.rests)
        self.has_terms, self._has_only_cuts = self._has_slopes, not len(trees.grove.tests)
        for rest in trees.rests:
            kinds, columns = rest.fields[:2]
            self.needed[columns] = self.needed[rest.lists["terms"]["column"]] = True
            if rest.slopes:
                self.needed[rest.slopes.take(np.arange(len(rest.labels))).terms["column"]] = True
            self.has_terms |= bool((kinds == LINEAR).any())
            self._has_only_cuts &= bool((kinds == CUT).all())

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_own": {}}

    def for_narrow(self, narrow: dict[int, int]) -> "ForestPredictor":
        """It takes the lower reading of each narrow float, since the thresholds are too many to move."""
        if not narrow:
            return self
        other = copy.copy(self)
        other._narrow, other._own = narrow, self._own
        return other

    def values(self, cells: Floats, n_jobs: int | None = None, n_outputs: int | None = None) -> Floats:
        """[row, output]: all outputs, or the first few."""
        sums = self.sums(cells, None, n_jobs, n_outputs)
        sums /= len(self._trees)
        return sums

    def labels(self, cells: Floats, n_jobs: int | None = None) -> Ints:
        """[row]: the position of its class."""
        return decide(self.values(cells, n_jobs), self._costs)

    def sums(
        self, cells: Floats, asked: Bools | None, n_jobs: int | None, n_outputs: int | None = None
    ) -> Floats:
        """[row, output]: the sum over all the trees, or over those that are `asked[tree, row]`."""
        width, n_rows = len(self._n_slots), len(cells)
        if cells.ndim != 2 or cells.shape[1] != width:
            raise DataError(f"Encoded rows need {width} columns, but have shape {cells.shape}.")
        sums = np.zeros((n_rows, min(n_outputs or self._n_outputs, self._n_outputs)))
        n_threads = threads.count_threads(n_jobs, is_large=n_rows * len(self._trees) >= SHARED_WORK)
        n_cells = max(LEAST_CELLS, CELLS_PER_NODE * len(self._trees.grove.hops) // len(self._trees))
        most = min(MOST_ROWS, max(n_cells // (width or 1), FEWEST_ROWS))
        size = -(-n_rows // (-(-n_rows // (most * n_threads)) * n_threads)) if n_rows else 1
        parts = (slice(start, start + size) for start in range(0, n_rows, size))
        with threads.ThreadPool(n_threads) as pool:
            pool.map(functools.partial(self._add, cells, asked, sums, pool), list(parts))
        return sums

    def _add(
        self, all_cells: Floats, asked: Bools | None, all_sums: Floats, pool: threads.ThreadPool, rows: slice
    ) -> None:
        cells, sums, n_trees = self._plain(all_cells[rows]), all_sums[rows], len(self._trees)
        slots, flight = np.ones(cells.shape, np.uint8), np.empty((3, ROWS_IN_FLIGHT), np.uint32)
        if not (are_plain := self._has_only_cuts and not np.isnan(cells).any()):
            find_slots(cells, self._n_slots, slots)
        flat, scratch = (
            Rows(cells, cells.ravel(), slots.ravel(), are_plain),
            np.empty((4, len(cells) + 1), np.uint32),
        )
        for first in range(0, n_trees, TREES_PER_CALL):
            pool.check()
            some = first, min(first + TREES_PER_CALL, n_trees)
            waiting = (
                np.ones((some[1] - first, len(cells)), np.bool_)
                if asked is None
                else asked[slice(*some), rows].copy()
            )
            if self._has_slopes or add_outputs(
                self._trees.grove, some, _NO_ROUTES, flat, waiting, flight, scratch, sums
            ):
                for tree in np.flatnonzero(waiting.any(axis=1)).tolist():
                    held = waiting[tree].nonzero()[0]
                    sums[held] += self._finish(first + tree, cells, held, sums.shape[1], all_cells)

    def _plain(self, cells: Floats) -> Floats:
        """Doubles, row by row, with at least one column for a lone leaf to read."""
        if not cells.shape[1]:
            return frozen(np.zeros((len(cells), 1)))
        cells = np.array(cells, np.float64, order="C", copy=True if self._narrow else None)
        for bits in set(self._narrow.values()):
            columns = [column for column, own in self._narrow.items() if own == bits and self.needed[column]]
            stored = cells[:, columns]
            cells[:, columns] = np.minimum(stored, as_written(narrowed(stored, bits)))
        return frozen(cells)

    def _finish(self, tree: int, cells: Floats, held: Ints, n_outputs: int, all_cells: Floats) -> Floats:
        """The tree's own predictor shares rows out, follows surrogates, and works out linear leaves."""
        if tree not in self._own:
            self._own[tree] = Predictor(self._trees[tree])
        own, cells = self._own[tree], cells[:, : len(self._n_slots)]
        try:
            return own.values(cells[held], 1, n_outputs)
        except DataError:  # a refusal, which must name the row by its place among all
            own.values(all_cells, 1, n_outputs)
            raise
