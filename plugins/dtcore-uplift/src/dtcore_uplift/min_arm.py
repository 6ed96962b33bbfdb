import attrs

from dtcore.plugin import WEIGHT_TOLERANCE, Bools, Candidates, Component, Context, Nodes, hookimpl, number
from dtcore_uplift.target import require_effects


@attrs.frozen
class MinArm(Component):
    """Each branch of a test needs a known weight of `n` in every arm, among the rows that the tree grows on."""

    traits = ("regression",)

    n: float = number(25, least=0)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        require_effects("min_arm", context)

    @hookimpl
    def dtcore_stop(self, nodes: Nodes) -> Bools:
        return nodes.counts.min(axis=1) < 2 * self.n - WEIGHT_TOLERANCE  # type: ignore[no-any-return]

    @hookimpl
    def dtcore_least_weight(self, context: Context) -> float:
        return self.n * context.n_classes

    @hookimpl
    def dtcore_allow(self, candidates: Candidates) -> Bools:
        counts = candidates.counts
        is_short = (counts.min(axis=2) < self.n - WEIGHT_TOLERANCE) & (counts.max(axis=2) > 0)
        return ~is_short.any(axis=1)  # type: ignore[no-any-return]
