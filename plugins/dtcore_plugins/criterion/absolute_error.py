"""With D the weighted sum of the distances from some rows' median, and W the weight of the rows that are tested:

    score = (D(all) - sum(D(branch))) / W

Several targets each add such a score.
"""

import attrs
import numpy as np

from dtcore.plugin import (
    Candidates,
    Component,
    Dataset,
    Floats,
    Nodes,
    OpenNodes,
    Rows,
    Target,
    hookimpl,
)
from dtcore_plugins.criterion.distances import Scratch, add_falls
from dtcore_plugins.criterion.ranking import by_each_target
from dtcore_plugins.criterion.spread import variance_between
from dtcore_plugins.leaf.median import Medians


@attrs.frozen
class AbsoluteError(Component):
    """The fall in the mean distance from the median (Breiman et al. 1984, "Classification and Regression Trees").

    Choose it where the target has outliers. Leaves then estimate medians, and pruners lower the absolute error.
    """

    traits = ("regression", "scale_free", "reads_rows", "sweeps", "several_targets")

    @hookimpl
    def dtcore_target(self, dataset: Dataset) -> Target:
        return Medians(dataset)

    @hookimpl
    def dtcore_scale(self, nodes: Nodes) -> Floats:
        """A typical fall, from the middle four fifths of the rows where they are at hand, so no outlier sets it."""
        width = (
            sum(ranked.width for ranked in by_each_target(nodes.rows))
            if isinstance(nodes, OpenNodes)
            else 0.0
        )
        return np.where(width > 0, width / 12, np.sqrt(nodes.variance) / 5)

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        """No sum gives a median. Those of ranks put categories in order, and no outlier sways them."""
        return np.array([ranked.position for ranked in by_each_target(rows)]).T

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        nodes, order = candidates.nodes, candidates.in_order
        if order is None:  # tables that a component made up have only the ranks to go by
            spread = variance_between(candidates, nodes.own_sums.start, nodes.own_sums.stop)
            return spread * np.sqrt(nodes.variance[candidates.node])  # type: ignore[no-any-return]
        rows, falls = nodes.rows, np.zeros(len(candidates))
        scratch = Scratch.for_up_to(int(np.diff(order.first).max()), order.ends.shape[1])
        for ranked in by_each_target(rows):
            add_falls(order, ranked, scratch, falls)
        return falls
