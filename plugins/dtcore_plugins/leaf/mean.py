import attrs

from dtcore.plugin import Component, Floats, Structure, hookimpl


@attrs.frozen
class Mean(Component):
    """The weighted mean of the node's targets (Breiman et al. 1984)."""

    traits = ("regression",)

    @hookimpl
    def dtcore_leaf(self, structure: Structure) -> Floats:
        return structure.moments[:, :1]
