"""With m a branch's mean, M the node's, and w the branch's share of the weight:

    score = variance(node) - sum(w * variance(branch)) = sum(w * (m - M) ** 2)

Several targets each add such a score. One that has gaps goes by its known rows, times their share of the weight.
"""

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Context, Floats, Rows, hookimpl
from dtcore.plugin.compiled import Sweep, ends_in_cut, kernel, unsigned
from dtcore_plugins.criterion.spread import variance_between

FAINT = 2.0**-200
"""Each known value is counted as this much, so that the counts take no part in ordering categories."""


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
    def dtcore_statistics(self, rows: Rows, context: Context) -> Floats:
        own = residuals(rows)
        return np.hstack([np.nan_to_num(own), (own == own) * FAINT]) if context.target.has_gaps else own

    @hookimpl
    def dtcore_score(self, candidates: Candidates, context: Context) -> Floats:
        own = candidates.nodes.own_sums
        if context.target.has_gaps:
            return _falls_with_gaps(candidates)
        if (sweep := candidates.sweep) is None:
            return variance_between(candidates, own.start, own.stop)
        falls = np.empty(sweep.first[-1])
        _sweep(sweep, own.stop - own.start, falls)
        return falls[: len(candidates)]


def _falls_with_gaps(candidates: Candidates) -> Floats:
    sums, known = np.split(candidates.sums.transpose(1, 2, 0), 2, axis=1)  # each [branch, target, candidate]
    weight = known / FAINT
    whole = weight.sum(axis=0)
    gaps = sums / np.where(weight > 0, weight, 1.0) - sums.sum(axis=0) / np.where(whole > 0, whole, 1.0)
    return (weight * gaps**2).sum(axis=(0, 1)) / candidates.counts.sum(axis=(1, 2))  # type: ignore[no-any-return]


@kernel
def _sweep(sweep: Sweep, n_targets: int, falls: Floats) -> None:
    """A group's falls are worked out for every run, which is quick in bulk. Those of its cuts then close up."""
    first, upto, ends, cut = sweep.first, sweep.upto, sweep.ends, 0
    for group in range(len(first) - 1):
        start, stop = first[group], first[group + 1]
        if start == stop:
            continue
        weight, marks, own = upto[0, start:stop], ends[start:stop], falls[start : stop - 1]
        whole = weight[-1]
        for target in range(n_targets):
            sums = upto[1 + target, start:stop]
            mean = sums[-1] / whole
            for run in range(len(own)):
                excess = sums[run] - weight[run] * mean
                fall = excess * (excess / (weight[run] * (whole - weight[run])))
                own[run] = fall + own[run] if target else fall
        for run in range(len(own)):
            falls[unsigned(cut)] = own[run]
            cut += ends_in_cut(marks[run])
