"""A tree made ready for the kernels: a private copy, validated once, that nobody else can change."""

import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from dtcore import threads
from dtcore.arrays import Floats, Ints, Records
from dtcore.errors import DataError
from dtcore.kernels.predict import HOP, descend, share_out
from dtcore.kernels.records import MISSING, NONE
from dtcore.tree.decision import decide
from dtcore.tree.structure import Structure, offsets, spans
from dtcore.tree.validation import check_tree

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

ROWS_IN_FLIGHT = 128
"""Enough to overlap many reads of memory; few enough that the rows stay in the nearest cache."""

ROWS_PER_TASK = 1 << 15
"""About a millisecond of work, which is worth a thread and keeps Ctrl-C prompt."""

MIXED_CELLS = 1 << 20
"""Bounds the scratch memory for the probabilities of shared rows, however many classes there are."""

_NO_INTS, _NO_FLOATS, _NO_ROWS = np.empty(0, np.int64), np.empty(0), np.empty((0, 0))


def _hops(structure: Structure) -> Records:
    tests, first, is_leaf = structure.tests, structure.links["first_child"], structure.is_leaf
    hops = np.zeros(structure.n_nodes, HOP)
    is_plain = (tests["below"] != NONE) & (tests["otherwise"] != NONE)
    hops["threshold"] = np.where(is_plain, tests["threshold"], np.nan)
    hops["column"] = np.maximum(tests["column"], 0)
    for side, branch in (("below", "below"), ("above", "otherwise")):
        child = np.where(is_plain, first + tests[branch], 0)
        hops[side] = np.where(is_leaf[child], ~child, child)
    takers = 1 + np.flatnonzero(structure.shares[1:] > 0)
    parents = structure.parents[takers]
    hops["missing"] = MISSING
    hops["missing"][parents] = np.where(np.bincount(parents)[parents] == 1, takers - first[parents], MISSING)
    return hops


class Predictor:
    """Routes encoded rows: cells[row, column] holds numbers and category codes, with NaN for missing."""

    def __init__(self, tree: "Tree") -> None:
        check_tree(tree)
        structure = tree.structure.packed()
        self._columns, self._costs, self._shares = tree.columns, tree.costs, structure.shares
        self._values, self._labels = np.array(tree.values, order="C"), tree.labels.astype(np.int64)
        self._tests = structure.tests
        self._arrays = (
            _hops(structure),
            structure.tests,
            structure.links,
            structure.surrogates,
            structure.groups,
        )
        self.needed = np.zeros(len(tree.columns), np.bool_)
        """[column]: some test or surrogate reads it."""
        self.needed[structure.tests["column"][~structure.is_leaf]] = True
        self.needed[structure.surrogates["column"]] = True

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
        held, n_parts, unmixed = np.flatnonzero(ends < 0), np.ones(len(cells), np.int64), np.empty((0, 0))
        n_parts[held] = self._share(cells, held, ~ends[held], unmixed)
        listed = spans(offsets(n_parts)[held], n_parts[held])
        part_nodes, part_weights = np.empty(len(listed), np.int64), np.empty(len(listed))
        self._share(cells, held, ~ends[held], unmixed, part_nodes, part_weights)
        nodes, weights = ends.repeat(n_parts), np.ones(n_parts.sum())
        nodes[listed], weights[listed] = part_nodes, part_weights
        return rows.repeat(n_parts), nodes, weights

    def _checked(self, cells: Floats) -> Floats:
        if cells.ndim != 2 or cells.shape[1] != len(self._columns):
            raise DataError(f"Encoded rows need {len(self._columns)} columns, but have shape {cells.shape}.")
        if not cells.shape[1]:
            cells = np.zeros((len(cells), 1))  # a lone leaf still reads column 0
        elif cells.dtype != np.float64 or not cells.flags.forc:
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

    def _descend(self, cells: Floats, start: int, stop: int, ends: Ints, out: Floats) -> int:
        moving = np.empty((ROWS_IN_FLIGHT, 2), np.int64)
        return descend(*self._arrays, cells, start, stop, moving, ends, self._values, out)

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
        stack: tuple[Ints, Floats] = np.empty(size, np.int64), np.empty(size)
        outputs: tuple[Floats, Ints, Ints, Floats] = mixed, n_parts, part_nodes, part_weights
        refused = share_out(*self._arrays, self._shares, cells, rows, nodes, *stack, self._values, *outputs)
        if refused != NONE:
            column = self._columns[self._tests["column"][nodes[refused]]]
            lack = "a missing or unknown value" if column.categories else "a missing value"
            raise DataError(
                f"Row {rows[refused]} (counting from 0) has {lack} in column {column.name!r}, "
                "and this tree refuses missing values."
            )
        return n_parts
