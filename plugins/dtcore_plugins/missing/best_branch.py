import attrs
import numpy as np

from dtcore.plugin import (
    TIE_TOLERANCE,
    WEIGHT_TOLERANCE,
    Candidates,
    Component,
    Context,
    Floats,
    Routing,
    Splits,
    flag,
    hookimpl,
)
from dtcore_plugins.missing.own_branch import with_missing_branch

FEW_BRANCHES = 4
"""Up to this many, scoring a whole table for each branch is no slower than the shortcut."""


@attrs.frozen
class BestBranch(Component):
    """Rows without a value all join the branch that gives the best score (Twala, Jones and Hand 2008).

    Choose it where the lack of a value says something about the target, and tests should keep their number of
    branches. Of branches that tie, as all do where no training row lacks the value, the heaviest takes them.
    A test may also just part the rows that have a value from those that have none.
    Unless the criterion is additive, the time grows with the square of the number of branches.
    """

    traits = ("concave", "missing_branch")

    catch_all: bool = flag(False)
    """The heaviest branch also takes each category that has no rows at the node, so every row reaches a leaf."""

    @hookimpl
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Floats:
        return _scores_by_host(candidates, context).max(axis=0)  # type: ignore[no-any-return]

    @hookimpl
    def dtcore_route_missing(self, splits: Splits, context: Context) -> Routing:
        weight, n_branches = splits.branch_weight.copy(), splits.n_branches
        # Tests of like width go together, so that little of each table is padding.
        widths = np.where(splits.missing_weight > 0, np.frexp(n_branches - 1)[1], 0)
        for width in np.unique(widths[widths > 0]):
            which = (widths == width).nonzero()[0]
            scores = _scores_by_host(splits.candidates(which), context)
            best = scores.max(axis=0)
            margin = TIE_TOLERANCE * np.maximum(splits.nodes.scale[splits.node[which]], np.abs(best))
            branch, split = (scores < best - margin).nonzero()
            real = branch < n_branches[which][split]
            weight[(splits.first[which][split] + branch)[real]] = -np.inf
        shares = splits.first_highest(weight, WEIGHT_TOLERANCE)
        if not self.catch_all or context.ordered.all():
            return Routing(shares)
        heaviest = splits.first_highest(splits.branch_weight, WEIGHT_TOLERANCE).nonzero()[0]
        return Routing(shares, otherwise=heaviest - splits.first[:-1])


def _scores_by_host(candidates: Candidates, context: Context) -> Floats:
    """`[branch, candidate]`: the score if that branch takes the missing rows; -inf for an empty one."""
    weight = candidates.counts.transpose(1, 2, 0).sum(axis=1)
    if len(weight) > FEW_BRANCHES and context.scores_are("additive"):
        scores = _by_difference(candidates, weight, context)
    else:
        scores = np.array([context.score(candidates.with_missing(branch)) for branch in range(len(weight))])
    scores[weight == 0] = -np.inf
    return scores


def _by_difference(candidates: Candidates, weight: Floats, context: Context) -> Floats:
    """The score with the missing rows apart, less what is lost by joining them to each branch.

    That loss depends on those two groups alone, so the work grows with the branches, not their square.
    """
    branch, origin = weight.nonzero()
    pairs = np.empty((2, candidates.statistics.shape[2], len(origin)))
    pairs[0], pairs[1] = candidates.statistics[origin, branch].T, candidates.missing_statistics[origin].T
    tests = candidates.replace(pairs.transpose(2, 0, 1), origin)
    joined = np.zeros_like(pairs)
    joined[0] = pairs[0] + pairs[1]
    loss = context.score(tests) - context.score(tests.replace(joined.transpose(2, 0, 1)))
    scores = np.tile(context.score(with_missing_branch(candidates)), (len(weight), 1))
    whole = weight.sum(axis=0) + candidates.missing.sum(axis=1)
    scores[branch, origin] -= loss * joined[0, : context.n_classes].sum(axis=0) / whole[origin]
    return scores
