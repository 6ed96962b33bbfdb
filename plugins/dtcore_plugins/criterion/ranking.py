"""The rows of some nodes, in order of a target within each."""

from typing import NamedTuple

import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Floats, Ints, Rows
from dtcore.plugin.compiled import kernel


class Ranked(NamedTuple):
    rank: Ints
    """`[row]`: its place in its node's order. Those that lack the target come last."""
    position: Floats
    """`[row]`: the share of its node that is lower, less the share that is higher."""
    points: Floats
    """`[first[node] + rank, (weight, value less the node's median)]`. Both are 0 if the value is missing."""
    width: Floats
    """`[node]`: of the middle four fifths of its values."""
    weight: Floats
    """`[row]`"""
    node: Ints
    """`[row]`"""
    first: Ints
    """`[node + 1]`"""


def by_each_target(rows: Rows) -> list[Ranked]:
    """They are sorted once, however many columns ask."""
    if Ranked not in rows.cache:
        found, size, given = [], len(rows), (rows.weight.copy(), rows.node, rows.first)
        for y in rows.quantities.T:
            by_row = np.empty(size, np.int32), np.zeros(size), np.empty((size, 2))
            found.append(Ranked(*by_row, np.empty(len(rows.nodes)), *given))
            _rank(y.argsort(), y.copy(), rows.first[:-1].copy(), np.empty(size, np.int64), found[-1])
        rows.cache[Ranked] = found
    return rows.cache[Ranked]  # type: ignore[no-any-return]


@kernel
def _rank(rising: Ints, y: Floats, places: Ints, rows: Ints, ranked: Ranked) -> None:
    """`rising` lists all the nodes' rows by `y`, NaN last. `places[node]` starts at its first row."""
    for row in rising:
        node = ranked.node[row]
        rows[places[node]], ranked.rank[row] = row, places[node] - ranked.first[node]
        places[node] += 1
    for node in range(len(places)):
        own, points = rows[ranked.first[node] : places[node]], ranked.points[ranked.first[node] :]
        total, below, low, median, high, start = 0.0, 0.0, 0.0, 0.0, 0.0, 0
        for row in own:
            total += ranked.weight[row] if y[row] == y[row] else 0.0
        while start < len(own) and y[own[start]] == y[own[start]]:
            stop, tied = start, 0.0
            while stop < len(own) and y[own[stop]] == y[own[start]]:
                stop, tied = stop + 1, tied + ranked.weight[own[stop]]
            for row in own[start:stop]:
                ranked.position[row] = (2 * below + tied - total) / total
            low = y[own[start]] if below < (0.1 - TIE_TOLERANCE) * total else low
            median = y[own[start]] if 2 * below < total else median
            high = y[own[start]] if below < (0.9 - TIE_TOLERANCE) * total else high
            start, below = stop, below + tied
        ranked.width[node] = high - low
        for rank in range(len(own)):
            points[rank, 0] = ranked.weight[own[rank]] if rank < start else 0.0
            points[rank, 1] = y[own[rank]] - median if rank < start else 0.0
