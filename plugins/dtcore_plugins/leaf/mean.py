import attrs

from dtcore.plugin import Component, Floats, Recount, hookimpl


@attrs.frozen
class Mean(Component):
    """The weighted mean of the node's targets (Breiman et al. 1984), or what another kind of target estimates."""

    traits = ("regression",)

    @hookimpl
    def dtcore_leaf(self, rows: Recount) -> Floats:
        return rows.target.estimate(rows)
