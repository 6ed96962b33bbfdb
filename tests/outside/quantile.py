"""A quantile regression tree with constant leaves, written from the docs alone.

After Chaudhuri and Loh (2002), Bernoulli 8, 561-576. They split by the residuals, and this by the pinball loss.
"""

from heapq import heappop, heappush, heappushpop
from itertools import pairwise

import attrs
import numpy as np

import dtcore
from dtcore.plugin import Target, number


def running_loss(y, weight, level):
    """The least pinball loss of the first 0, 1, 2, ... rows. Two heaps meet at the quantile."""
    lower, upper, losses = [], [], [0.0]
    total = total_sum = below = below_sum = 0.0
    for value, w in zip(y.tolist(), weight.tolist(), strict=True):
        total, total_sum = total + w, total_sum + w * value
        top, top_weight = heappushpop(lower, (-value, w))
        below, below_sum = below + w - top_weight, below_sum + w * value + top_weight * top
        heappush(upper, (-top, top_weight))
        while lower and below > level * total:
            top, top_weight = heappop(lower)
            below, below_sum = below - top_weight, below_sum + top_weight * top
            heappush(upper, (-top, top_weight))
        while len(upper) > 1 and below + upper[0][1] < level * total:
            top, top_weight = heappop(upper)
            below, below_sum = below + top_weight, below_sum + top_weight * top
            heappush(lower, (-top, top_weight))
        losses.append(level * total_sum - below_sum + upper[0][0] * (below - level * total))
    return np.array(losses)


class Quantiles(Target):
    outputs = ("quantile", "low", "high")

    def __init__(self, dataset, levels):
        super().__init__(dataset, [dataset.y])
        self.levels = levels

    def of(self, dataset):
        return Quantiles(dataset, self.levels)

    def by_node(self, rows):
        y, parts = self.dataset.y[rows.parts.row], rows.parts
        return [(y[a:b], parts.weight[a:b]) for a, b in zip(parts.first, parts.stop, strict=True)]

    def estimate(self, rows):
        values = np.zeros((len(rows.weight), 3))
        for node, (y, weight) in enumerate(self.by_node(rows)):
            if len(y):
                order = np.argsort(y)
                upto = weight[order].cumsum()
                # The slack keeps rounding from moving a quantile that falls exactly on a row.
                values[node] = y[order][np.searchsorted(upto, upto[-1] * (self.levels - 1e-9))]
        return values

    def loss(self, values, rows):
        pairs, level = zip(self.by_node(rows), values[:, 0], strict=True), self.levels[0]
        return np.array([weight @ ((y - q) * (level - (y < q))) for (y, weight), q in pairs])


@attrs.frozen
class Pinball(dtcore.Component):
    """The fall in the pinball loss at `level`. Leaves also give a central interval of this `coverage`."""

    traits = ("regression", "reads_rows", "scale_free", "additive")
    level: float = number(0.5, least=0, most=1, exclusive=True)
    coverage: float = number(0.8, least=0, most=1, exclusive=True)

    @dtcore.hookimpl
    def dtcore_target(self, dataset):
        return Quantiles(dataset, np.array([self.level, (1 - self.coverage) / 2, (1 + self.coverage) / 2]))

    @dtcore.hookimpl
    def dtcore_scale(self, nodes):
        return np.sqrt(nodes.variance)

    @dtcore.hookimpl
    def dtcore_score(self, candidates):
        order, rows, scores = candidates.in_order, candidates.nodes.rows, np.zeros(len(candidates))
        if order is None:
            return scores
        seen = {}
        for at, (sequence, ends) in enumerate(zip(order.sequence.tolist(), order.ends.tolist(), strict=True)):
            n = ends[-1]
            # The cuts of a column share one pass each way.
            if (sequence, n) not in seen:
                own = order.rows[order.first[sequence] :][:n]
                y, w = rows.y[own] - rows.y[own].min(), rows.weight[own] / rows.weight[own].sum()
                head, tail = (running_loss(y[::way], w[::way], self.level) for way in (1, -1))
                seen[sequence, n] = y, w, head, tail
            y, w, head, tail = seen[sequence, n]
            middle = sum(running_loss(y[a:b], w[a:b], self.level)[-1] for a, b in pairwise(ends[:-1]))
            scores[at] = head[n] - head[ends[0]] - middle - tail[n - ends[-2]]
        return scores


QUANTILE = dtcore.CART_REGRESSION.replace(
    name="quantile", criterion=Pinball(), missing="best_branch", stopping=["min_leaf(20)"]
)
