"""What a forest predicts for encoded rows."""

import copy
from collections.abc import Sequence

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.tree import Tree, decide


class ForestPredictor:
    """The mean of the trees' outputs."""

    def __init__(self, trees: Sequence[Tree]) -> None:
        self._members, self._costs = [tree._predictor for tree in trees], trees[0].costs
        self.needed = np.logical_or.reduce([member.needed for member in self._members])
        self.has_terms = any(member.has_terms for member in self._members)

    def for_narrow(self, narrow: dict[int, int]) -> "ForestPredictor":
        other = copy.copy(self)
        other._members = [member.for_narrow(narrow) for member in self._members]
        return other

    def values(self, cells: Floats, n_jobs: int | None = None, n_outputs: int | None = None) -> Floats:
        total = self._members[0].values(cells, n_jobs, n_outputs)
        for member in self._members[1:]:
            total += member.values(cells, n_jobs, n_outputs)
        return total / len(self._members)

    def labels(self, cells: Floats, n_jobs: int | None = None) -> Ints:
        return decide(self.values(cells, n_jobs), self._costs)

    def values_out_of_bag(self, cells: Floats, rows: Sequence[Ints], n_jobs: int | None) -> Floats:
        """[row, output]: the sum of the outputs of the trees that have the row in `rows[tree]`."""
        total = np.zeros((len(cells), self._members[0]._values.shape[1]))
        for member, own in zip(self._members, rows, strict=True):
            total[own] += member.values(cells[own], n_jobs)
        return total
