import attrs

from dtcore.plugin import Bools, Component, Context, Splits, hookimpl, number

CLEARLY = 1e-6
"""How far a score must exceed the minimum. In regression, it is this part of the node's scale."""


@attrs.frozen
class MinGain(Component):
    """A node is a leaf unless its best test's score clearly exceeds `gain` (Quinlan 1986)."""

    gain: float = number(0.0)

    @hookimpl
    def dtcore_accept(self, splits: Splits, context: Context) -> Bools:
        return splits.score > self.gain + CLEARLY * context.target.unit(splits.nodes.scale[splits.node])
