"""With w a branch's share of the weight:

score = deviation(node) - sum(w * deviation(branch))
"""

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Floats, Nodes, Rows, hookimpl
from dtcore.plugin.compiled import by_branch, kernel, step
from dtcore_plugins.criterion.squared_error import residuals

ROUNDING = 1e-13
"""A sum of squares below this part of the node's is only rounding, which a square root would magnify."""


@attrs.frozen
class StandardDeviation(Component):
    """The fall in the target's standard deviation (Quinlan 1992, "Learning with continuous classes").

    It is M5's criterion. Unlike `squared_error`, it also parts a steady branch from a noisy one with the same mean.
    """

    traits = ("regression", "concave", "additive", "scale_free")

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        own = residuals(rows)[:, 0]
        return np.array([own, own**2]).T

    @hookimpl
    def dtcore_scale(self, nodes: Nodes) -> Floats:
        return np.sqrt(nodes.variance)

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        nodes, falls = candidates.nodes, np.empty(len(candidates))
        noise = (ROUNDING * nodes.variance * nodes.weight).take(candidates.node)
        _falls(by_branch(candidates.statistics), nodes.own_sums.start, noise, falls)
        return falls


@step
def _weighted_deviation(weight: float, total: float, squares: float, noise: float) -> float:
    scatter = squares - total * (total / weight) if weight > 0 else 0.0
    return weight * np.sqrt(scatter / weight) if scatter > noise else 0.0


@kernel
def _falls(tables: Floats, own: int, noise: Floats, falls: Floats) -> None:
    """`tables[branch, statistic, candidate]` has the weight first, and the residuals and their squares from `own`."""
    for at in range(len(falls)):
        weight = total = squares = within = 0.0
        for branch in range(len(tables)):
            sums = tables[branch, 0, at], tables[branch, own, at], tables[branch, own + 1, at]
            weight, total, squares = weight + sums[0], total + sums[1], squares + sums[2]
            within += _weighted_deviation(sums[0], sums[1], sums[2], noise[at])
        falls[at] = (_weighted_deviation(weight, total, squares, noise[at]) - within) / weight
