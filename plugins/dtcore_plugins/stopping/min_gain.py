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
        margin = CLEARLY * splits.nodes.scale[splits.node] if context.is_regression else CLEARLY
        return splits.score > self.gain + margin
