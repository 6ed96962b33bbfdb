"""With m a branch's mean, M the node's, and w the branch's share of the weight:

score = 2 * sum(w * (m * ln(m / M) - m + M))
"""

import math

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Context, DataError, Floats, Nodes, Rows, flag, hookimpl
from dtcore.plugin.compiled import by_branch, kernel, step, x_log2_x
from dtcore_plugins.criterion.spread import BLOCK
from dtcore_plugins.criterion.squared_error import residuals

NO_EVENTS = 1e-10
"""A branch whose targets come to this small a part of its node's has only rounding to show."""

NEAR = 1 / 32
"""For means this close, in proportion, a series replaces the logarithm, whose leading term would cancel."""

_SERIES = tuple((-1) ** power / (power * (power - 1)) for power in range(10, 1, -1))


@attrs.frozen
class Poisson(Component):
    """The fall in mean Poisson deviance (Therneau and Atkinson 1997).

    Choose it for counts, or for rates with their exposures as weights. As in scikit-learn, no branch may have
    only zeros, since its leaf would call any event impossible; `zero_leaves` allows that.
    """

    zero_leaves: bool = flag(False)

    @property
    def traits(self) -> tuple[str, ...]:
        return ("regression", "scale_free", *(("concave", "additive") if self.zero_leaves else ()))

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        if (lowest := context.dataset.y.min()) < 0:
            raise DataError(
                f"poisson is for counts and rates, and the target has the negative value {lowest:g}. "
                "Choose criterion='squared_error'."
            )

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        return residuals(rows)

    @hookimpl
    def dtcore_scale(self, nodes: Nodes) -> Floats:
        return nodes.variance / nodes.mean  # Pearson's approximation to the deviance

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        tables, nodes, falls = by_branch(candidates.statistics), candidates.nodes, np.empty(len(candidates))
        node, if_barren = candidates.node, 0.0 if self.zero_leaves else -np.inf
        _falls(tables, nodes.mean[node], nodes.weight[node], if_barren, np.empty((3, BLOCK)), falls)
        return falls


@step
def _half_deviance(excess: float) -> float:
    """r ln r - r + 1, for a ratio of means r = 1 + excess."""
    series = 0.0
    for coefficient in _SERIES:
        series = series * excess + coefficient
    direct = x_log2_x(1 + excess) * math.log(2) - excess
    return series * excess * excess if abs(excess) < NEAR else direct


@kernel
def _falls(
    tables: Floats, centres: Floats, node_weights: Floats, if_barren: float, scratch: Floats, falls: Floats
) -> None:
    """`tables[branch, (weight, sum of residuals), candidate]`. `if_barren` is added for a branch of zeros."""
    total, shift, inverse = scratch[0], scratch[1], scratch[2]
    for start in range(0, len(falls), BLOCK):
        sums, centre, node_weight = falls[start : start + BLOCK], centres[start:], node_weights[start:]
        for at in range(len(sums)):
            sums[at] = total[at] = shift[at] = 0.0
        for branch in range(len(tables)):
            weight, amount = tables[branch, 0, start:], tables[branch, 1, start:]
            for at in range(len(sums)):
                total[at] += weight[at]
                shift[at] += amount[at]
        for at in range(len(sums)):
            shift[at] /= total[at]  # the known rows need not have the node's mean
            mean = centre[at] + shift[at]
            inverse[at] = 1 / mean if mean * total[at] > NO_EVENTS * centre[at] * node_weight[at] else 0.0
        for branch in range(len(tables)):
            weight, amount = tables[branch, 0, start:], tables[branch, 1, start:]
            for at in range(len(sums)):
                is_filled = weight[at] > 0
                is_barren = amount[at] + weight[at] * centre[at] <= NO_EVENTS * centre[at] * node_weight[at]
                own = amount[at] / weight[at] if is_filled else 0.0
                excess = max((own - shift[at]) * inverse[at], -1.0)
                sums[at] += weight[at] * _half_deviance(excess) + (
                    if_barren if is_filled & is_barren else 0.0
                )
        for at in range(len(sums)):
            sums[at] *= 2 / (total[at] * inverse[at]) if inverse[at] else 1.0
