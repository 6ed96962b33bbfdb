"""The quadratic statistic of a permutation test that branch and target are independent, over the weight less 1:

classes    score = sum((weight - expected) ** 2 / expected) / whole weight
a number   score = variance of the branches' means / variance(node)
"""

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Context, Floats, Rows, hookimpl
from dtcore.plugin.compiled import Sweep, ends_in_cut, kernel
from dtcore_plugins.criterion.squared_error import SquaredError, residuals


@attrs.frozen
class Association(Component):
    """How strongly branch and target are associated (Hothorn, Hornik and Zeileis 2006, conditional inference).

    For classes it is Pearson's statistic over the weight, which minds a rare class more than `gini` does. For a
    number it is the share of the variance that the test explains, and picks the tests that `squared_error` picks.
    """

    traits = ("either_task", "concave", "scale_free", "sweeps")

    @hookimpl
    def dtcore_statistics(self, rows: Rows, context: Context) -> Floats | None:
        return residuals(rows) if len(context.target.quantities) else None

    @hookimpl
    def dtcore_scale(self) -> float:
        return 1.0

    @hookimpl
    def dtcore_score(self, candidates: Candidates, context: Context) -> Floats:
        if len(context.target.quantities):
            variance: Floats = np.where(candidates.nodes.variance > 0, candidates.nodes.variance, 1)
            return SquaredError().dtcore_score(candidates, context) / variance.take(candidates.node)
        if (sweep := candidates.sweep) is not None:
            scores = np.empty(len(candidates) + 1)  # the spare place takes what follows the last cut
            _sweep(sweep, np.empty(context.n_classes), np.empty(np.diff(sweep.first).max()), scores)
            return scores[:-1]
        counts = candidates.counts.transpose(1, 2, 0)
        margins = counts.sum(axis=0) * counts.sum(axis=1, keepdims=True)
        terms = np.divide(counts * counts, margins, out=np.zeros(counts.shape), where=margins > 0)
        return np.maximum(terms.sum(axis=(0, 1)) - 1, 0)  # type: ignore[no-any-return]


@kernel
def _sweep(sweep: Sweep, counts: Floats, after: Floats, scores: Floats) -> None:
    """The score is -1 plus, for each side, sum(class's weight there ** 2 / class's whole weight) / side's weight."""
    first, known, classes, upto, ends, _ = sweep
    cut = 0
    for group in range(len(known)):
        start, stop = first[group], first[group + 1]
        labels, weight, marks = classes[start:stop], upto[0, start:stop], ends[start:stop]
        counts[:], squares = 0.0, 0.0
        for run in range(len(weight) - 1, 0, -1):
            label, moved = labels[run], weight[run] - weight[run - 1]
            squares += moved * (2 * counts[label] + moved) / known[group, label]
            counts[label] += moved
            after[run - 1] = squares / (weight[-1] - weight[run - 1])
        counts[:], squares, before = 0.0, 0.0, 0.0
        for run in range(len(weight) - 1):
            label, moved, before = labels[run], weight[run] - before, weight[run]
            squares += moved * (2 * counts[label] + moved) / known[group, label]
            counts[label] += moved
            scores[cut] = max(squares / before + after[run] - 1, 0.0)
            cut += ends_in_cut(marks[run])
