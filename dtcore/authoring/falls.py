"""The compiled glue round an impurity: lay out the branches and their parents, then weigh the answers.

A cell is one branch or parent. Branch b of candidate c is cell b * n_candidates + c, and the parents follow.
"""

from typing import NamedTuple

import numpy as np

from dtcore.arrays import Floats, Ints, frozen
from dtcore.hooks.candidates import Candidates, by_branch
from dtcore.kernels.jit import kernel, step

BLOCK = 512
"""Candidates taken together, so that their totals stay in the fastest cache."""


class Cells(NamedTuple):
    statistics: Floats
    """[cell, statistic]. An empty branch holds its parent's, which then count for nothing."""
    weight: Floats
    """[cell]; 0 for an empty branch."""
    starts: Ints
    """[parent + 1]: the first of its candidates."""

    def falls(self, impurities: Floats) -> Floats:
        """[candidate]: the parent's impurity less the weighted mean of the branches'."""
        scores = np.empty(self.starts[-1])
        _weigh(frozen(impurities), self.weight, self.starts, scores)
        return scores


def lay_out(candidates: Candidates, as_shares: bool, merge_parents: bool) -> Cells:
    """With `as_shares`, statistics are divided by weight. Neighbours with equal totals may share a parent."""
    tables = by_branch(candidates.statistics)
    n_branches, n_statistics, size = tables.shape
    cells, starts = np.empty((n_statistics + 1, (n_branches + 1) * size)), np.empty(size + 1, np.int64)
    scratch = np.empty((n_statistics + 1, min(size, BLOCK) + 1))
    n_parents = _lay_out(tables, candidates.counts.shape[2], as_shares, merge_parents, scratch, cells, starts)
    used = frozen(cells)[:, : n_branches * size + n_parents]
    return Cells(used[:-1].T, used[-1], starts[: n_parents + 1])


@step
def _add(terms: Floats, width: int, is_first: bool, sums: Floats) -> None:
    for at in range(width):
        sums[at] = terms[at] if is_first else sums[at] + terms[at]


@kernel
def _lay_out(
    tables: Floats, n_classes: int, as_shares: bool, merge: bool, scratch: Floats, cells: Floats, starts: Ints
) -> int:
    n_branches, n_statistics, size = tables.shape
    n_parents, first_parent = 0, n_branches * size
    changed = scratch[n_statistics]
    for start in range(0, size, BLOCK):
        width = min(BLOCK, size - start)
        for statistic in range(n_statistics):
            total = scratch[statistic]
            for branch in range(n_branches):
                _add(tables[branch, statistic, start:], width, branch == 0, total)
            later = total[1:]
            for at in range(width - 1):
                changed[at] = 1.0 if later[at] != total[at] else changed[at] if statistic else 0.0
        n_changes = 0
        for at in range(width - 1):
            n_changes += changed[at] > 0
        for at in range(width if n_changes or not merge else 1):
            if not at or changed[at - 1] or not merge:
                whole = 0.0
                for label in range(n_classes):
                    whole += scratch[label, at]
                cell, starts[n_parents] = first_parent + n_parents, start + at
                for statistic in range(n_statistics):
                    cells[statistic, cell] = scratch[statistic, at] / (whole if as_shares else 1.0)
                cells[n_statistics, cell] = whole
                n_parents += 1
        for branch in range(n_branches):
            first, n_empty = branch * size + start, 0
            weight = cells[n_statistics, first:]
            for label in range(n_classes):
                _add(tables[branch, label, start:], width, label == 0, weight)
            for at in range(width):
                n_empty += weight[at] <= 0
            for statistic in range(n_statistics):
                laid, own = cells[statistic, first:], tables[branch, statistic, start:]
                for at in range(width):
                    laid[at] = own[at] / weight[at] if as_shares and weight[at] > 0 else own[at]
            parent = n_parents - 1
            for at in range(width - 1 if n_empty else -1, -1, -1):
                parent -= starts[parent] > start + at
                if weight[at] <= 0:
                    for statistic in range(n_statistics):
                        cells[statistic, first + at] = cells[statistic, first_parent + parent]
    starts[n_parents] = size
    return n_parents


@kernel
def _weigh(impurities: Floats, weights: Floats, starts: Ints, scores: Floats) -> None:
    size, n_parents = len(scores), len(starts) - 1
    first_parent = len(weights) - n_parents
    for first in range(0, first_parent, max(size, 1)):
        impurity, weight = impurities[first:], weights[first:]
        for at in range(size):
            scores[at] = weight[at] * impurity[at] + (scores[at] if first else 0.0)
    for parent in range(n_parents):
        own = scores[starts[parent] : starts[parent + 1]]
        before, part = impurities[first_parent + parent], 1 / weights[first_parent + parent]
        for at in range(len(own)):
            own[at] = before - own[at] * part
