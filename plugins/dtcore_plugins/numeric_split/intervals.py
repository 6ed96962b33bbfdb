import attrs
import numpy as np

from dtcore.plugin import (
    Context,
    Floats,
    InOrder,
    Ints,
    OpenNodes,
    Proposals,
    Rivals,
    Trait,
    hookimpl,
    number,
)
from dtcore.plugin.compiled import kernel
from dtcore_plugins.categorical_split.merging import MOST_VALUES, merged, missing_floats
from dtcore_plugins.criterion.p_values import Testing
from dtcore_plugins.numeric_split.threshold import Threshold

CELLS_AT_ONCE = 2**17
"""Rows times columns that are listed together, so that memory does not grow with the number of columns."""

ROUNDING = 1e-9


@attrs.frozen
class Intervals(Testing):
    """A branch for each stretch of values that differs significantly from its neighbours (Kass 1980, CHAID).

    Choose it for shallow trees, and for effects that rise and fall. At each node, a numeric column is divided into
    `bins` parts of about equal weight, unless it has no more values than that. An ordinal one keeps up to 255
    levels. Neighbours are then merged as `merge` does, at `level`.
    """

    traits = ("many_branches", "proposes_cuts")

    bins: int = number(10, least=2, most=MOST_VALUES, whole=True)
    level: float = number(0.05, least=1e-300, most=1)

    @hookimpl
    def dtcore_threshold(self, low: Floats, high: Floats, values: Floats) -> Floats:
        return Threshold().dtcore_threshold(low, high, values)

    @hookimpl
    def dtcore_propose(self, rivals: Rivals, context: Context) -> list[Proposals]:
        nodes, found = rivals.nodes, []
        node, column = (rivals.tried & context.ordered & (nodes.known_weight > 0)).nonzero()
        part = np.diff(nodes.rows.first)[node].cumsum() // CELLS_AT_ONCE
        for own in np.split(np.arange(len(node)), np.diff(part).nonzero()[0] + 1) if len(node) else ():
            found += self._tests(nodes, node[own], column[own], context)
        return found

    def _tests(self, nodes: OpenNodes, node: Ints, column: Ints, context: Context) -> list[Proposals]:
        is_ordinal = np.array([context.columns[at].kind == "ordinal" for at in column.tolist()])
        order, values = nodes.in_order(node, column)
        first, bins = np.zeros(len(node) + 1, np.int64), np.empty(len(values), np.int64)
        starts, most = (
            np.zeros(len(values) + len(node), np.int64),
            np.where(is_ordinal, MOST_VALUES, self.bins),
        )
        _divide(order, values, nodes.rows.weight[order.rows], most, first, bins, starts)
        tables, least = nodes.rows.tabulate(bins, first[-1], order.rows), nodes.least_weight[node, column]
        groups = merged(tables, first, least, nodes, context, level=self.level, is_ordered=True)

        n_bins, test = np.diff(first) - 1, np.arange(len(node)).repeat(np.diff(first))
        place = np.arange(len(groups)) - first[test]
        is_bound = (groups == place) & (place > 0) & (place < n_bins[test])
        test, above = test[is_bound], starts[: len(groups)][is_bound]
        cuts = self.dtcore_threshold(values[above - 1], values[above], values)
        cuts = np.where(is_ordinal[test], np.floor(cuts), cuts)
        n_bounds = np.bincount(test, minlength=len(node))
        bounds = np.full((len(node), n_bounds.max()), np.nan)
        bounds[np.arange(bounds.shape[1]) < n_bounds[:, None]] = cuts

        # A constraint may refuse the intervals for one of their bounds, so each bound then competes alone too.
        more = n_bounds > 1
        alone = ~more[test] | context.recipe.has(Trait.CONSTRAINS_PREDICTIONS)
        two = test[alone]
        one = (n_bounds == 0) & (nodes.missing_weight[node, column] > 0) & missing_floats(context)
        return [
            Proposals.known(node[one], column[one]).merged_from(n_bins[one]),
            Proposals.cuts(node[two], column[two], cuts[alone]).merged_from(n_bins[two]),
            Proposals.intervals(node[more], column[more], bounds[more]).merged_from(n_bins[more]),
        ]


@kernel
def _divide(
    order: InOrder, values: Floats, weights: Floats, most: Ints, first: Ints, bins: Ints, starts: Ints
) -> None:
    """Fill `first[sequence + 1]`, `bins[place]` and `starts[bin]`. Each sequence's last bin is for missing rows.

    Equal values stay together, in the part where the middle of their weight falls.
    """
    for sequence in range(len(most)):
        start, n_distinct, current = order.first[sequence], 1, first[sequence] - 1
        stop = start + order.ends[sequence, 0]
        for place in range(start + 1, stop):
            n_distinct += values[place] != values[place - 1]
        whole, before, last_part, place = weights[start:stop].sum(), 0.0, -1, start
        while place < stop:
            lowest, weight = place, 0.0
            while place < stop and values[place] == values[lowest]:
                weight, place = weight + weights[place], place + 1
            part = min(int((before + weight / 2) / whole * most[sequence] + ROUNDING), most[sequence] - 1)
            if part != last_part or n_distinct <= most[sequence]:
                current += 1
                starts[current] = lowest
            bins[lowest:place], before, last_part = current, before + weight, part
        bins[stop : order.first[sequence + 1]], first[sequence + 1] = current + 1, current + 2
