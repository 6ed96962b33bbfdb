"""With m a branch's mean, M the node's, and w the branch's share of the weight:

    score = variance(node) - sum(w * variance(branch)) = sum(w * (m - M) ** 2)

Several targets each add such a score.
"""

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Floats, Rows, hookimpl
from dtcore.plugin.compiled import Sweep, ends_in_cut, kernel, unsigned
from dtcore_plugins.criterion.spread import variance_between


def residuals(rows: Rows) -> Floats:
    """`[row, target]`: the target less its node's mean. Sums of these keep their precision under a huge offset."""
    return (rows.quantities.T - rows.spread(rows.nodes.means).T).T  # type: ignore[no-any-return]


@attrs.frozen
class SquaredError(Component):
    """The fall in the target's variance (Breiman et al. 1984, "Classification and Regression Trees").

    Choose it for regression, unless the target is a count or a rate.
    """

    traits = ("regression", "concave", "additive", "scale_free", "sweeps", "several_targets")

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        return residuals(rows)

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        own = candidates.nodes.own_sums
        if (sweep := candidates.sweep) is None:
            return variance_between(candidates, own.start, own.stop)
        falls = np.empty(
            (own.stop - own.start, len(candidates) + 1)
        )  # a spare place for what follows the last cut
        for target in range(len(falls)):
            _sweep(sweep, 1 + target, falls[target])
        return falls[0, :-1] if len(falls) == 1 else falls[:, :-1].sum(axis=0)


@kernel
def _sweep(sweep: Sweep, statistic: int, falls: Floats) -> None:
    first, upto, ends, cut = sweep.first, sweep.upto, sweep.ends, 0
    for group in range(len(first) - 1):
        start, stop = first[group], first[group + 1]
        if start == stop:
            continue
        weight, sums, marks = upto[0, start:stop], upto[statistic, start:stop], ends[start:stop]
        whole, mean = weight[-1], sums[-1] / weight[-1]
        for run in range(len(weight) - 1):
            excess = sums[run] - weight[run] * mean
            falls[unsigned(cut)] = excess * (excess / (weight[run] * (whole - weight[run])))
            cut += ends_in_cut(marks[run])
