import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Floats, Ints, Rows, hookimpl, kernel, signed, unsigned
from dtcore_plugins.criterion.spread import variance_between


def residuals(rows: Rows) -> Floats:
    """`[row]`: the target less its node's mean. Sums of these keep their precision under a huge offset."""
    return rows.y - rows.spread(rows.nodes.mean)  # type: ignore[no-any-return]


@attrs.frozen
class SquaredError(Component):
    """The fall in the target's variance (Breiman et al. 1984, "Classification and Regression Trees").

    Choose it for regression, unless the target is a count or a rate.
    """

    traits = ("regression", "concave", "additive", "scale_free", "sweeps")

    @hookimpl
    def dtcore_statistics(self, rows: Rows) -> Floats:
        return residuals(rows)

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        if (sweep := candidates.sweep) is None:
            return variance_between(candidates, 1, 2)
        falls = np.empty(len(candidates) + 1)  # the spare place takes what follows the last cut
        _sweep(sweep.first, sweep.upto, sweep.ends, falls)
        return falls[:-1]


@kernel
def _sweep(first: Ints, upto: Floats, ends: Ints, falls: Floats) -> None:
    cut = 0
    for group in range(len(first) - 1):
        start, stop = first[group], first[group + 1]
        if start == stop:
            continue
        weight, sums, marks = upto[0, start:stop], upto[1, start:stop], ends[start:stop]
        whole, mean = weight[-1], sums[-1] / weight[-1]
        for run in range(len(weight) - 1):
            excess = sums[run] - weight[run] * mean
            falls[unsigned(cut)] = excess * (excess / (weight[run] * (whole - weight[run])))
            cut += signed(marks[run]) & 1
