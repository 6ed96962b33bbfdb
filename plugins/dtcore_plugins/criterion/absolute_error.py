"""With D the weighted sum of the distances from some rows' median, and W the weight of the rows that are tested:

    score = (D(all) - sum(D(branch))) / W

Several targets each add such a score.
"""

from typing import ClassVar

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Dataset, Floats, Ints, Nodes, Rows, Target, hookimpl
from dtcore.plugin.compiled import kernel
from dtcore_plugins.criterion.distances import Ranked, Scratch, add_falls
from dtcore_plugins.criterion.spread import variance_between
from dtcore_plugins.leaf.median import Medians


@attrs.frozen
class AbsoluteError(Component):
    """The fall in the mean distance from the median (Breiman et al. 1984, "Classification and Regression Trees").

    Choose it where the target has outliers. Leaves then estimate medians, and pruners lower the absolute error.
    """

    traits = ("regression", "scale_free", "reads_rows", "sweeps", "several_targets")
    waivers: ClassVar = {"brute_force": "its scores come from rows, which that law's tables lack"}

    @hookimpl
    def dtcore_target(self, dataset: Dataset) -> Target:
        return Medians(dataset)

    @hookimpl
    def dtcore_scale(self, nodes: Nodes) -> Floats:
        return np.sqrt(nodes.variance)

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        """No sum gives a median. Those of ranks put categories in order, and no outlier sways them."""
        return np.array([shares for _, shares in _ranked(rows)]).T

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        nodes, order = candidates.nodes, candidates.in_order
        if order is None:  # tables that a component made up have only the ranks to go by
            spread = variance_between(candidates, nodes.own_sums.start, nodes.own_sums.stop)
            return spread * np.sqrt(nodes.variance[candidates.node])  # type: ignore[no-any-return]
        rows, falls = nodes.rows, np.zeros(len(candidates))
        scratch = Scratch.for_up_to(int(np.diff(order.first).max()), order.ends.shape[1])
        for ranked, _ in _ranked(rows):
            add_falls(order, ranked, scratch, falls)
        return falls


def _ranked(rows: Rows) -> list[tuple[Ranked, Floats]]:
    """For each target, the rows in its order, and `[row]`: the share of its node that is lower, less that higher."""
    if AbsoluteError not in rows.cache:
        found, weights, node = [], rows.weight.copy(), rows.node
        for y in rows.quantities.T:
            rising = y.argsort()
            size, places = len(y), rows.first[:-1].copy()
            ranked = Ranked(np.empty(size, np.int32), np.empty((size, 2)), weights, node, rows.first)
            shares = np.zeros(size)
            _rank(rising, y.copy(), places, np.empty(size, np.int64), ranked, shares)
            found.append((ranked, shares))
        rows.cache[AbsoluteError] = found
    return rows.cache[AbsoluteError]  # type: ignore[no-any-return]


@kernel
def _rank(rising: Ints, y: Floats, places: Ints, rows: Ints, ranked: Ranked, shares: Floats) -> None:
    """`rising` lists all the nodes' rows by `y`, NaN last. `places[node]` starts at its first row."""
    for row in rising:
        node = ranked.node[row]
        rows[places[node]], ranked.rank[row] = row, places[node] - ranked.first[node]
        places[node] += 1
    for node in range(len(places)):
        own, points = rows[ranked.first[node] : places[node]], ranked.points[ranked.first[node] :]
        total, below, median, start = 0.0, 0.0, 0.0, 0
        for row in own:
            total += ranked.weight[row] if y[row] == y[row] else 0.0
        while start < len(own) and y[own[start]] == y[own[start]]:
            stop, tied = start, 0.0
            while stop < len(own) and y[own[stop]] == y[own[start]]:
                stop, tied = stop + 1, tied + ranked.weight[own[stop]]
            for row in own[start:stop]:
                shares[row] = (2 * below + tied - total) / total
            median = y[own[start]] if 2 * below < total else median
            start, below = stop, below + tied
        for rank in range(len(own)):
            points[rank, 0] = ranked.weight[own[rank]] if rank < start else 0.0
            points[rank, 1] = y[own[rank]] - median if rank < start else 0.0
