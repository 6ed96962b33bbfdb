import attrs
import numpy as np

from dtcore.plugin import (
    WEIGHT_TOLERANCE,
    Candidates,
    Component,
    Context,
    Floats,
    Ints,
    Routing,
    Splits,
    hookimpl,
)
from dtcore.plugin.compiled import by_branch, kernel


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
        tables, hosts = by_branch(candidates.statistics), np.empty(len(candidates), np.int64)
        _find_heaviest(tables, context.n_classes, np.empty((len(tables) + 1, len(candidates))), hosts)
        return context.score(candidates.with_missing(hosts))

    @hookimpl
    def dtcore_route_missing(self, splits: Splits) -> Routing:
        return Routing(heaviest(splits))


@kernel
def _find_heaviest(tables: Floats, n_classes: int, weights: Floats, hosts: Ints) -> None:
    """Fill `hosts[candidate]` from `tables[branch, statistic, candidate]`. `weights` is scratch."""
    n_branches, _, size = tables.shape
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
    for branch in range(n_branches - 1, -1, -1):
        for at in range(size):
            hosts[at] = branch if weights[branch, at] >= needed[at] else hosts[at]
