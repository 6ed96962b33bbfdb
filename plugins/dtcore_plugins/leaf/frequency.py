import attrs

from dtcore.plugin import Component, Floats, hookimpl


@attrs.frozen
class Frequency(Component):
    """Each class's share of the node's weight (Quinlan 1993)."""

    traits = ("classification",)

    @hookimpl
    def dtcore_leaf(self, counts: Floats) -> Floats:
        return counts / counts.sum(axis=1, keepdims=True)  # type: ignore[no-any-return]
