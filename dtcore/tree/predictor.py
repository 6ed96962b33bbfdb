"""What a tree predicts for encoded rows, on several threads if they are many."""

import copy
import functools
from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np

from dtcore import threads
from dtcore.arrays import Floats, Ints
from dtcore.kernels.records import LINEAR
from dtcore.tree.decision import decide
from dtcore.tree.router import NO_VALUES, Router
from dtcore.tree.slopes import Slopes
from dtcore.tree.validation import check_tree

if TYPE_CHECKING:
    from dtcore.tree.tree import Tree

ROWS_PER_TASK = 1 << 15
"""About a millisecond of work, which is worth a thread and keeps Ctrl-C prompt."""

MIXED_CELLS = 1 << 20
"""Bounds the scratch memory for the probabilities of shared rows, however many classes there are."""


class Predictor:
    """A private copy of a tree, validated once."""

    def __init__(self, tree: "Tree") -> None:
        check_tree(tree)
        self.router, self._costs = Router(tree.structure, tree.columns), tree.costs
        self._values, self._labels = np.array(tree.values, order="C"), tree.labels.astype(np.int64)
        self._slopes = tree.slopes and tree.slopes.take(np.arange(tree.n_nodes))
        self._first_values: dict[int | None, Floats] = {None: self._values}
        self._last_narrow: tuple[dict[int, int], Predictor] | None = None
        self.needed = self.router.needed.copy()
        """[column]: some test, surrogate or linear leaf reads it."""
        self.has_terms = bool(self._slopes) or bool((tree.structure.tests["kind"] == LINEAR).any())
        if self._slopes:
            self.needed[self._slopes.terms["column"]] = True

    def for_narrow(self, narrow: dict[int, int]) -> "Predictor":
        """The predictor for rows with these columns of narrow floats, as `Encoded.narrow` lists them."""
        if not narrow:
            return self
        last = self._last_narrow
        if last is None or last[0] != narrow:
            other = copy.copy(self)
            other.router, other._last_narrow = self.router.for_narrow(narrow), None
            last = self._last_narrow = narrow, other
        return last[1]

    def values(self, cells: Floats, n_jobs: int | None = None, n_outputs: int | None = None) -> Floats:
        """[row, output]: the values of the nodes where each row ends, mixed by the weights of its parts."""
        if n_outputs not in self._first_values:  # so that a prediction does not pay for a long curve
            self._first_values[n_outputs] = np.ascontiguousarray(self._values[:, :n_outputs])
        values = self._first_values[n_outputs]
        out = np.empty((len(cells), values.shape[1]))
        if self._slopes:
            run_task = functools.partial(self._evaluate_linear, self._slopes, self.router.checked(cells), out)
            self._in_tasks(run_task, len(cells), n_jobs)
        else:
            self._run(cells, n_jobs, values, out, out.__setitem__)
        return out

    def labels(self, cells: Floats, n_jobs: int | None = None) -> Ints:
        """[row]: its node's label, or the class that its mixed probabilities decide."""
        decided: list[tuple[Ints, Ints]] = []

        def decide_mixed(rows: Ints, mixed: Floats) -> None:
            decided.append((rows, decide(mixed, self._costs)))

        ends = self._run(cells, n_jobs, self._values, NO_VALUES, decide_mixed)
        labels = self._labels.take(ends)
        for rows, classes in decided:
            labels[rows] = classes
        return labels

    def ends(self, cells: Floats, n_jobs: int | None = None) -> Ints:
        """[row]: the node where it, or its heaviest part, ends."""
        return self._run(cells, n_jobs, NO_VALUES, NO_VALUES, lambda rows, mixed: None)

    def _evaluate_linear(self, slopes: Slopes, cells: Floats, out: Floats, start: int) -> None:
        stop = min(start + ROWS_PER_TASK, len(cells))
        rows, nodes, weights = self.router.route(cells, start, stop)
        with np.errstate(over="ignore"):
            predicted = self._values[nodes, 0] + slopes.sums(cells, rows, nodes)
        out[start:stop, 0] = np.bincount(rows - start, weights * predicted, stop - start)

    def _run(
        self,
        cells: Floats,
        n_jobs: int | None,
        values: Floats,
        out: Floats,
        on_mixed: Callable[[Ints, Floats], object],
    ) -> Ints:
        """Find each row's end. Whole rows' values go to `out`, and shared rows' to `on_mixed`."""
        router = self.router
        cells = router.checked(cells)
        ends, width = np.empty(len(cells), np.int64), values.shape[1]

        def run_task(start: int) -> None:
            stop = min(start + ROWS_PER_TASK, len(cells))
            if router.descend(cells, start, stop, ends, values, out):
                held = start + np.flatnonzero(ends[start:stop] < 0)
                for rows in np.array_split(held, 1 + len(held) * width // MIXED_CELLS):
                    nodes, mixed = ~ends[rows], np.zeros((len(rows), width))
                    router.share(cells, rows, nodes, values, mixed)
                    ends[rows] = nodes
                    on_mixed(rows, mixed)

        self._in_tasks(run_task, len(cells), n_jobs)
        return ends

    @staticmethod
    def _in_tasks(run_task: Callable[[int], None], n_rows: int, n_jobs: int | None) -> None:
        if n_rows <= ROWS_PER_TASK:
            run_task(0)
        else:
            tasks = [functools.partial(run_task, start) for start in range(0, n_rows, ROWS_PER_TASK)]
            threads.run_all(tasks, threads.count_threads(n_jobs))
