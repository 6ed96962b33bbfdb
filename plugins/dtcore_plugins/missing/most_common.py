import attrs
import numpy as np

from dtcore.plugin import (
    WEIGHT_TOLERANCE,
    Candidates,
    Component,
    Context,
    Floats,
    Routing,
    Splits,
    hookimpl,
    kernel,
)


def heaviest(splits: Splits) -> Floats:
    """`[branch]`: shares that give all to each split's heaviest branch, the first if several tie."""
    return splits.first_highest(splits.branch_weight, WEIGHT_TOLERANCE)


@attrs.frozen
class MostCommon(Component):
    """Rows without a value join the heaviest branch, the first if several tie, in the score and after.

    For a branch for each value, that is the node's most common value (Quinlan 1989, "Unknown attribute values
    in induction"). Choose it where few values are missing, and each row should reach one leaf.
    """

    @hookimpl
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Floats:
        tables = candidates.statistics.transpose(1, 2, 0).copy()
        missing = np.ascontiguousarray(candidates.missing_statistics.T)
        _join_heaviest(tables, missing, context.n_classes, np.empty((len(tables) + 1, len(candidates))))
        return context.score(candidates.replace(tables.transpose(2, 0, 1)))

    @hookimpl
    def dtcore_route_missing(self, splits: Splits) -> Routing:
        return Routing(heaviest(splits))


@kernel
def _join_heaviest(tables: Floats, missing: Floats, n_classes: int, weights: Floats) -> None:
    """Add `missing[statistic, candidate]` to one branch of `tables[branch, statistic, candidate]`."""
    n_branches, n_statistics, size = tables.shape
    needed = weights[n_branches]
    for at in range(size):
        needed[at] = -np.inf
    for branch in range(n_branches):
        weight = weights[branch]
        for label in range(n_classes):
            for at in range(size):
                weight[at] = tables[branch, label, at] + (weight[at] if label else 0.0)
        for at in range(size):
            needed[at] = max(needed[at], weight[at] - WEIGHT_TOLERANCE)
    for branch in range(n_branches):
        weight = weights[branch]
        for statistic in range(n_statistics):
            for at in range(size):
                tables[branch, statistic, at] += missing[statistic, at] if weight[at] >= needed[at] else 0.0
        for at in range(size):
            needed[at] = np.inf if weight[at] >= needed[at] else needed[at]
