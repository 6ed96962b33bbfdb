import attrs

from dtcore.plugin import Candidates, Component, Context, Floats, Routing, Splits, hookimpl
from dtcore_plugins.missing.most_common import heaviest


def with_missing_branch(candidates: Candidates) -> Candidates:
    """The same tests with a last branch that holds the rows without a value."""
    return candidates.with_missing(candidates.statistics.shape[1])


@attrs.frozen
class OwnBranch(Component):
    """Rows without a value get a branch of their own (Quinlan 1989, "Unknown attribute values in induction").

    Choose it where the lack of a value says something about the target, as in a column of ticks and blanks.
    At a node that had no such rows in training, they take the heaviest branch. A test may also just
    part the rows that have a value from those that have none.
    """

    traits = ("many_branches", "missing_branch", "concave")

    @hookimpl
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Floats:
        return context.score(with_missing_branch(candidates))

    @hookimpl
    def dtcore_route_missing(self, splits: Splits) -> Routing:
        return Routing(heaviest(splits), splits.missing_weight > 0)
