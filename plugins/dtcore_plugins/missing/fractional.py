import attrs

from dtcore.plugin import Bools, Candidates, Component, Context, Floats, Routing, Splits, hookimpl, number

SHARE_ROUNDING = 1e-9
"""A part that equals the limit reaches it, however its shares were rounded."""


def discounted(candidates: Candidates, context: Context) -> Floats:
    """`[candidate]`: the score on the known rows, times their share of the node."""
    return context.score(candidates) * candidates.known_share


@attrs.frozen
class Fractional(Component):
    """A row without a value goes down every branch, in proportion to the known weights (Quinlan 1993).

    Choose it where values are missing at random. A test is scored on the known rows, times their share of the
    node. A node is a leaf if less than `sliver` of every row reaches it: heavy rows would otherwise be split
    into ever smaller parts, each with nodes of its own.
    """

    traits = ("concave", "proportional", "sweeps")

    sliver: float = number(0.25, least=0, most=1)

    @hookimpl
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Floats:
        return discounted(candidates, context)

    @hookimpl
    def dtcore_accept(self, splits: Splits, context: Context) -> Bools | None:
        if not (context.has_missing and self.sliver):
            return None
        return splits.nodes.largest_part[splits.node] >= self.sliver - SHARE_ROUNDING

    @hookimpl
    def dtcore_route_missing(self, splits: Splits) -> Routing:
        return Routing(splits.known_share)
