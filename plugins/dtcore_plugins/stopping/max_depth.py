import attrs

from dtcore.plugin import Bools, Component, Nodes, hookimpl, number


@attrs.frozen
class MaxDepth(Component):
    """No path has more than `depth` tests. Depth 1 gives a stump (Iba and Langley 1992)."""

    depth: int = number(5, least=0, whole=True)

    @hookimpl
    def dtcore_stop(self, nodes: Nodes) -> Bools:
        return nodes.depth >= self.depth
