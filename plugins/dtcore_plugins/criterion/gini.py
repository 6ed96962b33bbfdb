"""With p the shares of the classes in some rows, and w a branch's share of the weight:

    impurity = 1 - sum(p ** 2)
    score    = impurity(node) - sum(w * impurity(branch))

That equals the variance of p between the branches, which the kernels use because nothing cancels in it.
"""

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Floats, hookimpl
from dtcore.plugin.compiled import Sweep, ends_in_cut, kernel, unsigned
from dtcore_plugins.criterion.spread import variance_between


@attrs.frozen
class Gini(Component):
    """The fall in Gini impurity (Breiman et al. 1984, "Classification and Regression Trees").

    Choose it for tests with two branches: it is the quickest, and seldom disagrees with entropy. Like
    `information_gain`, it favours columns with many values.
    """

    traits = ("concave", "additive", "scale_free", "sweeps")

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        n_classes, sweep = candidates.nodes.counts.shape[1], candidates.sweep
        if sweep is None:
            return variance_between(candidates, 0, n_classes)
        falls = np.empty(len(candidates) + 1)  # the spare place takes what follows the last cut
        if n_classes == 2:
            _sweep_two(sweep, falls)
        else:
            _sweep_many(sweep, np.zeros(n_classes), np.empty((2, np.diff(sweep.first).max())), falls)
        return falls[:-1]


@kernel
def _sweep_two(sweep: Sweep, falls: Floats) -> None:
    first, known, classes, upto, ends, _ = sweep
    cut = 0
    for group in range(len(known)):
        start, stop = first[group], first[group + 1]
        labels, weight, marks = classes[start:stop], upto[0, start:stop], ends[start:stop]
        whole, second, before = known[group, 0] + known[group, 1], 0.0, 0.0
        share = known[group, 1] / whole
        for run in range(len(weight) - 1):
            second += (weight[run] - before) * labels[run]
            before = weight[run]
            excess = second - before * share
            falls[unsigned(cut)] = 2 * excess * excess / (before * (whole - before))
            cut += ends_in_cut(marks[run])


@kernel
def _sweep_many(sweep: Sweep, counts: Floats, scratch: Floats, falls: Floats) -> None:
    """Each side's squared class weights are summed from its own end: subtracting would lose a light side.

    No loop runs over the classes. `counts[class]` starts and ends as 0.
    """
    first, known, classes, upto, ends, _ = sweep
    after, gained, cut = scratch[0], scratch[1], 0
    for group in range(len(known)):
        start, stop = first[group], first[group + 1]
        if start == stop:
            continue
        labels, weight, marks, totals = (
            classes[start:stop],
            upto[0, start:stop],
            ends[start:stop],
            known[group],
        )
        whole, inverse, squares = weight[-1], 1 / weight[-1], 0.0
        for back in range(len(weight)):
            run = unsigned(len(weight) - 1 - back)
            label, moved = labels[run], weight[run] - (weight[unsigned(run - 1)] if run else 0.0)
            count = counts[label]
            counts[label], after[run] = count + moved, squares
            gained[run] = moved * (
                2 * (totals[label] - count - moved) + moved
            )  # by the left side, with this run
            squares += moved * (2 * count + moved)
        unsplit, squares, counts[labels[-1]] = squares * inverse * inverse, 0.0, 0.0
        for at in range(len(weight) - 1):
            counts[labels[at]], left = 0.0, weight[at]
            squares += gained[at]
            split = (squares / left + after[at] / (whole - left)) * inverse
            falls[unsigned(cut)] = max(split - unsplit, 0.0)
            cut += ends_in_cut(marks[at])
