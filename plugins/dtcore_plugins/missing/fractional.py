import attrs

from dtcore.plugin import Candidates, Component, Context, Floats, Routing, Splits, hookimpl


def discounted(candidates: Candidates, context: Context) -> Floats:
    """`[candidate]`: the score on the known rows, times their share of the node."""
    return context.score(candidates) * candidates.known_share


@attrs.frozen
class Fractional(Component):
    """A row without a value goes down every branch, in proportion to the known weights (Quinlan 1993).

    Choose it where values are missing at random. A test is scored on the known rows, times their share of the
    node.
    """

    traits = ("concave", "proportional", "sweeps")

    @hookimpl
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Floats:
        return discounted(candidates, context)

    @hookimpl
    def dtcore_route_missing(self, splits: Splits) -> Routing:
        return Routing(splits.known_share)
