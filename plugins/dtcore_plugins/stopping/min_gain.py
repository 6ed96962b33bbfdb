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
        target = context.target
        # Scores of classes have no unit, so their scale need not be worked out.
        unit = target.unit(splits.nodes.scale[splits.node]) if len(target.quantities) else 1.0
        return splits.score > self.gain + CLEARLY * unit
