import attrs

from dtcore.plugin import Candidates, Component, Floats, Rows, hookimpl
from dtcore_plugins.criterion.spread import variance_between


def residuals(rows: Rows) -> Floats:
    """`[row]`: the target less its node's mean. Sums of these keep their precision under a huge offset."""
    return rows.y - rows.spread(rows.nodes.mean)  # type: ignore[no-any-return]


@attrs.frozen
class SquaredError(Component):
    """The fall in the target's variance (Breiman et al. 1984, "Classification and Regression Trees").

    Choose it for regression, unless the target is a count or a rate.
    """

    traits = ("regression", "concave", "additive", "scale_free")

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        return residuals(rows)

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        return variance_between(candidates, 1, 2)
