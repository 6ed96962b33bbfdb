"""A tree made ready for the kernels: a private copy, validated once, that nobody else can change."""

import copy
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import attrs
import numpy as np

from dtcore import threads
from dtcore.arrays import Floats, Ints, Records
from dtcore.data.precision import for_stored_values
from dtcore.errors import DataError
from dtcore.kernels.predict import CELLS_PER_LINE, HOP, descend, share_out
from dtcore.kernels.records import MISSING, NONE
from dtcore.tree.decision import decide
from dtcore.tree.structure import Structure, offsets, spans
from dtcore.tree.validation import check_tree

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

ROWS_IN_FLIGHT = 512
"""Enough to overlap many reads of memory; few enough that the rows stay in a near cache."""

BUSY_SHARE = 0.25
"""A cache line is worth fetching ahead if tests are expected to read it more often than this."""

NARROW_ROW = 32
"""Rows of up to this many cells are fetched whole: an unbroken stream is quicker than one with gaps."""

ROWS_PER_TASK = 1 << 15
"""About a millisecond of work, which is worth a thread and keeps Ctrl-C prompt."""

MIXED_CELLS = 1 << 20
"""Bounds the scratch memory for the probabilities of shared rows, however many classes there are."""

_NO_INTS, _NO_FLOATS, _NO_ROWS = np.empty(0, np.int64), np.empty(0), np.empty((0, 0))


def _hops(structure: Structure) -> Records:
    tests, hops = structure.tests, np.empty(structure.n_nodes, HOP)
    is_plain = (tests["below"] == 0) & (tests["otherwise"] == 1) & (tests["threshold"] < np.inf)
    hops["threshold"] = np.where(is_plain, tests["threshold"], np.where(structure.is_leaf, np.inf, np.nan))
    hops["column"] = np.maximum(tests["column"], 0)
    hops["child"] = np.where(is_plain, structure.links["first_child"], np.arange(structure.n_nodes))
    return hops


def _for_narrow_columns(tests: Records, bits: Ints) -> Records:
    """The tests for cells that were widened from floats of bits[column], which is 0 for any other column."""
    tests = tests.copy()
    for width in set(bits.tolist()) - {0}:
        cuts = (tests["below"] != NONE) & (bits[tests["column"]] == width)
        tests["threshold"][cuts] = for_stored_values(tests["threshold"][cuts], width)
    return tests


def _takers(structure: Structure) -> Ints:
    """[node]: the one branch that takes every missing row, or MISSING."""
    children = 1 + np.flatnonzero(structure.shares[1:] > 0)
    parents, takers = structure.parents[children], np.full(structure.n_nodes, MISSING, np.int64)
    branches = children - structure.links["first_child"][parents]
    takers[parents] = np.where(np.bincount(parents)[parents] == 1, branches, MISSING)
    return takers


def _busy_columns(structure: Structure, n_columns: int) -> tuple[Ints, Ints]:
    """For rows stored by column, and by row: a column in each cache line that is likely to be read."""
    inner = ~structure.is_leaf
    reads = np.bincount(structure.tests["column"][inner], structure.counts.sum(axis=1)[inner], n_columns)
    by_line = np.bincount(np.arange(len(reads)) // CELLS_PER_LINE, reads)
    least = BUSY_SHARE * structure.counts[0].sum()
    is_busy = (by_line > least) | (n_columns <= NARROW_ROW)
    return np.flatnonzero(reads * CELLS_PER_LINE > least), np.flatnonzero(is_busy) * CELLS_PER_LINE


class Predictor:
    """Routes encoded rows: cells[row, column] holds numbers and category codes, with NaN for missing."""

    def __init__(self, tree: "Tree") -> None:
        check_tree(tree)
        structure = tree.structure.packed()
        self._columns, self._costs, self._shares = tree.columns, tree.costs, structure.shares
        self._values, self._labels = np.array(tree.values, order="C"), tree.labels.astype(np.int64)
        self._busy = _busy_columns(structure, len(tree.columns))
        self._take_tests(structure)
        self._last_narrow: tuple[dict[int, int], Predictor] | None = None
        self.needed = np.zeros(len(tree.columns), np.bool_)
        """[column]: some test or surrogate reads it."""
        self.needed[structure.tests["column"][~structure.is_leaf]] = True
        self.needed[structure.surrogates["column"]] = True

    def _take_tests(self, structure: Structure) -> None:
        self._structure, self._tests, self._hops = structure, structure.tests, _hops(structure)
        self._arrays = (
            _takers(structure),
            structure.tests,
            structure.links,
            structure.surrogates,
            structure.groups,
        )

    def for_narrow(self, narrow: dict[int, int]) -> "Predictor":
        """The predictor for rows with these columns of narrow floats, as `Encoded.narrow` lists them.

        It moves the thresholds and not the cells, so that it costs nothing for each row.
        """
        if not narrow:
            return self
        last = self._last_narrow
        if last is None or last[0] != narrow:
            bits = np.array([narrow.get(position, 0) for position in range(len(self._columns))])
            tests = _for_narrow_columns(self._structure.tests, bits)
            surrogates = _for_narrow_columns(self._structure.surrogates, bits)
            other = copy.copy(self)
            other._last_narrow = None
            other._take_tests(attrs.evolve(self._structure, tests=tests, surrogates=surrogates))
            last = self._last_narrow = narrow, other
        return last[1]

    def values(self, cells: Floats, n_jobs: int | None = None) -> Floats:
        """[row, class]: the values of the nodes where each row ends, mixed by the weights of its parts."""
        out = np.empty((len(cells), self._values.shape[1]))
        self._run(cells, n_jobs, out, out.__setitem__)
        return out

    def labels(self, cells: Floats, n_jobs: int | None = None) -> Ints:
        """[row]: its node's label, or the class that its mixed probabilities decide."""
        decided: list[tuple[Ints, Ints]] = []
        ends = self._run(
            cells, n_jobs, _NO_ROWS, lambda rows, mixed: decided.append((rows, decide(mixed, self._costs)))
        )
        labels = self._labels.take(ends)
        for rows, classes in decided:
            labels[rows] = classes
        return labels

    def ends(self, cells: Floats, n_jobs: int | None = None) -> Ints:
        """[row]: the node where it, or its heaviest part, ends."""
        return self._run(cells, n_jobs, _NO_ROWS, lambda rows, mixed: None)

    def route(self, cells: Floats) -> tuple[Ints, Ints, Floats]:
        """The row, the node and the weight of each part of each row, in order of rows."""
        cells = self._checked(cells)
        rows, ends = np.arange(len(cells)), np.empty(len(cells), np.int64)
        if not self._descend(cells, 0, len(cells), ends, _NO_ROWS):
            return rows, ends, np.ones(len(cells))
        held, n_parts = np.flatnonzero(ends < 0), np.ones(len(cells), np.int64)
        n_parts[held] = self._share(cells, held, ~ends[held], _NO_ROWS)
        listed = spans(offsets(n_parts)[held], n_parts[held])
        part_nodes, part_weights = np.empty(len(listed), np.int64), np.empty(len(listed))
        self._share(cells, held, ~ends[held], _NO_ROWS, part_nodes, part_weights)
        nodes, weights = ends.repeat(n_parts), np.ones(n_parts.sum())
        nodes[listed], weights[listed] = part_nodes, part_weights
        return rows.repeat(n_parts), nodes, weights

    def _checked(self, cells: Floats) -> Floats:
        if cells.ndim != 2 or cells.shape[1] != len(self._columns):
            raise DataError(f"Encoded rows need {len(self._columns)} columns, but have shape {cells.shape}.")
        if not cells.shape[1]:
            cells = np.zeros((len(cells), 1))  # a lone leaf still reads column 0
        elif cells.dtype not in (np.float64, np.float32) or not cells.flags.forc:
            cells = np.ascontiguousarray(cells, np.float64)
        cells = cells.view()
        cells.setflags(write=False)  # or writable and read-only rows would each compile the kernels
        return cells

    def _run(
        self, cells: Floats, n_jobs: int | None, out: Floats, on_mixed: Callable[[Ints, Floats], object]
    ) -> Ints:
        """Find each row's end. Whole rows' values go to `out`, and shared rows' to `on_mixed`."""
        cells = self._checked(cells)
        ends, width = np.empty(len(cells), np.int64), self._values.shape[1]

        def run_task(start: int) -> None:
            stop = min(start + ROWS_PER_TASK, len(cells))
            if self._descend(cells, start, stop, ends, out):
                held = start + np.flatnonzero(ends[start:stop] < 0)
                for rows in np.array_split(held, 1 + len(held) * width // MIXED_CELLS):
                    nodes, mixed = ~ends[rows], np.zeros((len(rows), width))
                    self._share(cells, rows, nodes, mixed)
                    ends[rows] = nodes
                    on_mixed(rows, mixed)

        if len(cells) <= ROWS_PER_TASK:
            run_task(0)
        else:
            tasks = [functools.partial(run_task, start) for start in range(0, len(cells), ROWS_PER_TASK)]
            threads.run_all(tasks, threads.count_threads(n_jobs))
        return ends

    def _descend(self, cells: Floats, start: int, stop: int, ends: Ints, out: Floats) -> bool:
        moving, busy = np.empty((2, ROWS_IN_FLIGHT), np.uint32), self._busy[cells.flags.c_contiguous]
        return descend(*self._arrays, self._hops, cells, start, stop, busy, moving, ends, self._values, out)

    def _share(
        self,
        cells: Floats,
        rows: Ints,
        nodes: Ints,
        mixed: Floats,
        part_nodes: Ints = _NO_INTS,
        part_weights: Floats = _NO_FLOATS,
    ) -> Ints:
        """Run `share_out`, and give the number of parts of each row."""
        n_parts, size = np.zeros(len(rows), np.int64), len(self._shares)
        stack, weights = np.empty(size, np.int64), np.empty(size)
        inputs = (*self._arrays, self._shares, cells, rows, nodes, stack, weights, self._values)
        refused = share_out(*inputs, mixed, n_parts, part_nodes, part_weights)
        if refused != NONE:
            column = self._columns[self._tests["column"][nodes[refused]]]
            lack = "a missing or unknown value" if column.categories else "a missing value"
            raise DataError(
                f"Row {rows[refused]} (counting from 0) has {lack} in column {column.name!r}, "
                "and this tree refuses missing values."
            )
        return n_parts
