"""Sums of distances from a median, for every test of some sequences of rows.

With the rows' weights w and values v in rising order, and the median at rank m, that sum is `excess - v[m] * surplus`.
`surplus` is the weight from m on less the weight below it, and `excess` is the same of w * v.
"""

from typing import NamedTuple, Self

import numpy as np

from dtcore.plugin import Floats, InOrder, Ints
from dtcore.plugin.compiled import kernel, step, unsigned
from dtcore_plugins.criterion.ranking import Ranked

PATIENCE = 16
"""The median's steps for each row, past which a search tree is quicker. Only very uneven weights take so many."""


class Scratch(NamedTuple):
    ranks: Ints
    """`[place]` in a sequence."""
    links: Ints
    """`[rank, 2]`"""
    sums: Floats
    """`[rank or branch, 2]`"""
    distances: Floats
    """`[2, number of rows]`: their sum, for the first and for the second branch of a cut."""
    weights: Floats
    """`[number of rows]`"""

    @classmethod
    def for_up_to(cls, n_rows: int, n_branches: int) -> Self:
        size = max(n_rows, n_branches) + 2
        return cls(
            np.empty(size, np.int32),
            np.empty((size, 2), np.int32),
            np.empty((size, 2)),
            np.empty((2, size)),
            np.empty(size),
        )


@kernel
def add_falls(order: InOrder, ranked: Ranked, scratch: Scratch, falls: Floats) -> None:
    """Add each candidate's score. Neighbours that share a sequence differ only in where their first branch ends."""
    start = 0
    while start < len(falls):
        stop, sequence = start + 1, order.sequence[start]
        while stop < len(falls) and order.sequence[stop] == sequence:
            stop += 1
        rows, ends = order.rows[order.first[sequence] : order.first[sequence + 1]], order.ends[start]
        node, ranks, weight = ranked.node[rows[0]], scratch.ranks[: len(rows)], 0.0
        points = ranked.points[ranked.first[node] : ranked.first[node + 1]]
        for place in range(len(rows)):
            ranks[place] = ranked.rank[unsigned(rows[place])]
            weight += ranked.weight[unsigned(rows[place])] if place < ends[-1] else 0.0
        if stop - start == 1:
            fall = _within(points, ranks, 0, ends[-1:], scratch) - _within(points, ranks, 0, ends, scratch)
            falls[start] += fall / weight
        else:
            others = _within(points, ranks, ends[1], ends[2:], scratch) if len(ends) > 2 else 0.0
            firsts, seconds, n_cut = scratch.distances[0], scratch.distances[1], ends[1]
            for side in range(2):
                _of_prefixes(points, ranks, scratch, scratch.distances[side])
                for place in range(n_cut // 2):
                    ranks[place], ranks[n_cut - 1 - place] = ranks[n_cut - 1 - place], ranks[place]
            whole, inverse = firsts[ends[-1]] - others, 1 / weight
            for cut in range(start, stop):
                n_first = order.ends[cut, 0]
                falls[cut] += (
                    whole - firsts[unsigned(n_first)] - seconds[unsigned(n_cut - n_first)]
                ) * inverse
        start = stop


@step
def _within(points: Floats, ranks: Ints, start: int, ends: Ints, scratch: Scratch) -> float:
    """The sum over the stretches of `ranks` that run from `start` to each of `ends` in turn."""
    branch_of, surplus, total = scratch.links[:, 0], scratch.weights, 0.0
    for place in range(len(ranks)):
        branch_of[place] = len(ends)
    for branch in range(len(ends)):
        surplus[branch] = 0.0
        for place in range(ends[branch - 1] if branch else start, ends[branch]):
            branch_of[ranks[place]] = branch
            surplus[branch] += points[ranks[place], 0]
    for rank in range(len(ranks)):
        if branch_of[rank] < len(ends):
            # The lower half of the weight counts its values negatively, and the upper half positively.
            weight, left = points[rank, 0], surplus[branch_of[rank]]
            total += points[rank, 1] * (weight - min(max(left, 0.0), 2 * weight))
            surplus[branch_of[rank]] = left - 2 * weight
    return total


@step
def _of_prefixes(points: Floats, ranks: Ints, scratch: Scratch, distances: Floats) -> None:
    """`distances[n]` of the first n `ranks`. Rows leave a sorted, linked list, and the median steps along it."""
    size, links = len(ranks), scratch.links
    surplus, excess, median, patience = 0.0, 0.0, unsigned(0), PATIENCE * size
    for rank in range(size):
        links[rank, 0], links[rank, 1] = rank - 1, rank + 1
        surplus, excess = surplus + points[rank, 0], excess + points[rank, 0] * points[rank, 1]
    links[0, 0] = size  # a spare place, which the ends may write to
    for n_rows in range(size, 0, -1):
        while surplus < 0 and links[median, 0] < size:
            median, patience = unsigned(links[median, 0]), patience - 1
            surplus, excess = (
                surplus + 2 * points[median, 0],
                excess + 2 * points[median, 0] * points[median, 1],
            )
        while surplus > 2 * points[median, 0] and links[median, 1] < size:
            surplus, excess = (
                surplus - 2 * points[median, 0],
                excess - 2 * points[median, 0] * points[median, 1],
            )
            median, patience = unsigned(links[median, 1]), patience - 1
        distances[n_rows] = excess - points[median, 1] * surplus
        if patience < 0:
            _of_prefixes_by_search(points, ranks[: n_rows - 1], scratch.sums, distances)
            break
        rank = unsigned(ranks[n_rows - 1])
        before, after = unsigned(links[rank, 0]), unsigned(links[rank, 1])
        links[before, 1], links[after, 0] = after, before
        weight = points[rank, 0] if rank < median else -points[rank, 0]
        surplus, excess = surplus + weight, excess + weight * points[rank, 1]
        if rank == median and n_rows > 1:
            median = after if after < size else before
            if after == size:
                surplus, excess = (
                    surplus + 2 * points[median, 0],
                    excess + 2 * points[median, 0] * points[median, 1],
                )
    distances[0] = 0.0


@step
def _of_prefixes_by_search(points: Floats, ranks: Ints, sums: Floats, distances: Floats) -> None:
    """The same in n log n steps for any weights, with running sums of w and w * v in a Fenwick tree."""
    size, weight, amount, widest = len(points), 0.0, 0.0, 1
    for place in range(size + 1):
        sums[place, 0] = sums[place, 1] = 0.0
        widest = place if place == 2 * widest else widest
    for n_rows in range(1, len(ranks) + 1):
        own, place = points[ranks[n_rows - 1]], ranks[n_rows - 1] + 1
        weight, amount = weight + own[0], amount + own[0] * own[1]
        while place <= size:
            sums[place, 0], sums[place, 1] = sums[place, 0] + own[0], sums[place, 1] + own[0] * own[1]
            place += place & -place
        surplus, excess, median, stride = weight, amount, 0, widest
        while stride:
            if median + stride < size and surplus > 2 * sums[median + stride, 0]:
                median += stride
                surplus, excess = surplus - 2 * sums[median, 0], excess - 2 * sums[median, 1]
            stride //= 2
        distances[n_rows] = excess - points[median, 1] * surplus
