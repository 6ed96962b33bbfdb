import attrs

from dtcore.plugin import TIE_TOLERANCE, Bools, Children, Component, Floats, Nodes, Splits, hookimpl, number


@attrs.frozen
class MinSpread(Component):
    """A node is a leaf if its target's standard deviation is below `share` of the root's (Wang and Witten 1997)."""

    traits = ("regression",)

    share: float = number(0.05, least=0, most=1)

    @hookimpl
    def dtcore_inherit(self, splits: Splits, children: Children) -> Floats:
        at_root = splits.nodes.inherited(self)
        return (splits.nodes.variance if at_root is None else at_root)[splits.node[children.split]]

    @hookimpl
    def dtcore_stop(self, nodes: Nodes) -> Bools | None:
        at_root = nodes.inherited(self)
        return None if at_root is None else nodes.variance < at_root * (self.share**2 * (1 - TIE_TOLERANCE))
