"""The two-sample log-rank statistic of every cut of a sequence of rows, in time n log n and memory n.

At each time t, n rows are at risk, d of them have the event, and m of the n are in the first branch:

    statistic = U² / V      U = sum(first branch's events - m d / n)      V = sum(v m / n) - sum(v m² / n²)

with v = d (n - d) / (n - 1). U and V's first term are sums over the branch's rows. Its second is a sum over pairs of
them, of C(the earlier of their times), where C adds up v / n². A Fenwick tree gives each new row's pairs.
"""

from typing import NamedTuple

import numpy as np

from dtcore.plugin import Bools, Floats, InOrder, Ints
from dtcore.plugin.compiled import kernel, step

CANCELLED = 1e-10
"""A V that is this part of its first term is 0 but for rounding."""

HAZARD, SPREAD, PAIR = range(3)
"""The running totals of d / n, v / n and v / n²."""


class Timed(NamedTuple):
    """The rows of a batch."""

    rank: Ints
    """`[row]`: the place of its time among its node's distinct times."""
    seen: Bools
    weight: Floats
    first: Ints
    """`[node + 1]`: how many distinct times the earlier nodes have."""


def two_sample_statistics(order: InOrder, node: Ints, timed: Timed) -> Floats:
    """`[candidate]`: its first branch that has any rows, against the others."""
    n_known, n_times = np.zeros((2, len(order.first) - 1), np.int64)
    n_known[order.sequence], n_times[order.sequence] = order.ends[:, -1], np.diff(timed.first)[node]
    by_place, most = np.zeros(len(order.rows) + 1), int(n_times.max()) + 1
    _sweep(
        order.rows, order.first, n_known, n_times, timed, np.empty((most, 3)), np.empty((most, 2)), by_place
    )
    cut = order.ends[:, 0]
    for ends in order.ends.T[1:]:
        cut = np.where(cut > 0, cut, ends)
    return by_place[order.first[order.sequence] + cut - 1]


@kernel
def _sweep(
    rows: Ints,
    first: Ints,
    n_known: Ints,
    n_times: Ints,
    timed: Timed,
    totals: Floats,
    tree: Floats,
    by_place: Floats,
) -> None:
    for sequence in range(len(n_known)):
        start, size = first[sequence], n_times[sequence]
        known = rows[start : start + n_known[sequence]]
        _total_by_time(known, timed, totals[:size])
        for at in range(size + 1):
            tree[at, 0] = tree[at, 1] = 0.0
        excess, spread, pairs, moved = 0.0, 0.0, 0.0, 0.0
        for place in range(len(known) - 1):
            row = known[place]
            rank, weight = timed.rank[row], timed.weight[row]
            pair, earlier, earlier_pairs, at = totals[rank, PAIR], 0.0, 0.0, rank
            while at > 0:
                earlier, earlier_pairs, at = earlier + tree[at, 0], earlier_pairs + tree[at, 1], at & (at - 1)
            at = rank + 1
            while at < size:
                tree[at, 0] += weight
                tree[at, 1] += weight * pair
                at += at & -at
            excess += weight * (timed.seen[row] - totals[rank, HAZARD])
            spread += weight * totals[rank, SPREAD]
            pairs += weight * (2 * (earlier_pairs + pair * (moved - earlier)) + weight * pair)
            moved += weight
            if spread - pairs > CANCELLED * spread:
                by_place[start + place] = excess * excess / (spread - pairs)


@step
def _total_by_time(known: Ints, timed: Timed, totals: Floats) -> None:
    """Its first two columns hold each time's events, and its rows, until the totals replace them."""
    at_risk, hazard, spread, pair = 0.0, 0.0, 0.0, 0.0
    for time in range(len(totals)):
        totals[time, 0] = totals[time, 1] = 0.0
    for row in known:
        totals[timed.rank[row], 0] += timed.weight[row] * timed.seen[row]
        totals[timed.rank[row], 1] += timed.weight[row]
        at_risk += timed.weight[row]
    for time in range(len(totals)):
        events, leaving = totals[time, 0], totals[time, 1]
        if events > 0:
            hazard += events / at_risk
            if at_risk > events:  # less than one event cannot be tied, so it needs no correction
                variance = events * (at_risk - events) / (at_risk - min(events, 1.0)) / at_risk
                spread, pair = spread + variance, pair + variance / at_risk
        totals[time, HAZARD], totals[time, SPREAD], totals[time, PAIR] = hazard, spread, pair
        at_risk -= leaving
