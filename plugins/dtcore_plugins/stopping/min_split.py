import attrs

from dtcore.plugin import WEIGHT_TOLERANCE, Bools, Component, Nodes, hookimpl, number


@attrs.frozen
class MinSplit(Component):
    """A node is split only if its weight reaches `n` (Breiman et al. 1984)."""

    n: float = number(20, least=0)

    @hookimpl
    def dtcore_stop(self, nodes: Nodes) -> Bools:
        return nodes.weight < self.n - WEIGHT_TOLERANCE
