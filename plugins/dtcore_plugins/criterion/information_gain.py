"""With p the shares of the classes in some rows, and w a branch's share of the weight:

    entropy = -sum(p * log2(p))
    score   = entropy(node) - sum(w * entropy(branch))

With f(x) = x log2 x, the kernels take that as f(cells) + f(total) - f(branches) - f(classes), over the total.
"""

import attrs
import numpy as np

from dtcore.plugin import Candidates, Component, Context, Floats, hookimpl, xlogx
from dtcore.plugin.compiled import Sweep, by_branch, ends_in_cut, kernel, step, unsigned, x_log2_x

BLOCK = 128
"""Candidates taken together: few enough that a class is often absent from all of them."""

LOOKED_UP = 2**18
"""Whole weights below this have their terms in a table. A larger one would not stay in cache."""


@attrs.frozen
class InformationGain(Component):
    """The fall in entropy, in bits (Quinlan 1986, "Induction of decision trees")."""

    traits = ("concave", "additive", "scale_free", "sweeps", "in_bits")

    @hookimpl
    def dtcore_score(self, candidates: Candidates, context: Context) -> Floats:
        if (sweep := candidates.sweep) is not None:
            table, gains = _terms(context) if sweep.whole else np.empty(0), np.empty(len(candidates) + 1)
            _swept_gains(sweep, table, np.zeros((5, max(BLOCK, sweep.known.shape[1]) + 8)), gains)
            return gains[:-1]
        tables = by_branch(candidates.counts)
        n_branches, n_classes, n_candidates = tables.shape
        gains = np.empty(n_candidates)
        _gains(tables, np.empty((n_branches + n_classes, min(BLOCK, n_candidates))), gains)
        return gains


@attrs.frozen
class Entropy(InformationGain):
    """Entropy as an impurity: another name for `information_gain` (Shannon 1948)."""


def _terms(context: Context) -> Floats:
    """x log2 x for the whole weights that this tree can meet."""
    if _terms not in context.cache:
        context.cache[_terms] = xlogx(np.arange(min(len(context.sample) + 1.0, LOOKED_UP)))
    return context.cache[_terms]  # type: ignore[no-any-return]


@step
def _add_terms(weights: Floats, sign: float, sums: Floats) -> None:
    n_different = 0
    for at in range(len(sums)):
        n_different += weights[at] != weights[0]
    if n_different:
        for at in range(len(sums)):
            sums[at] += sign * x_log2_x(weights[at])
    elif weights[0]:
        term = sign * x_log2_x(weights[0])
        for at in range(len(sums)):
            sums[at] += term


@kernel
def _gains(tables: Floats, margins: Floats, gains: Floats) -> None:
    """Gain times weight is the sum of x log x over the cells and the total, less that over the margins."""
    n_branches, n_classes, n_candidates = tables.shape
    for start in range(0, n_candidates, BLOCK):
        sums = gains[start : start + BLOCK]
        for margin in range(len(margins)):
            for at in range(len(sums)):
                margins[margin, at] = sums[at] = 0.0
        for branch in range(n_branches):
            for label in range(n_classes):
                cells = tables[branch, label, start:]
                by_branch, by_class = margins[branch], margins[n_branches + label]
                for at in range(len(sums)):
                    by_branch[at] += cells[at]
                    by_class[at] += cells[at]
                _add_terms(cells, 1.0, sums)
        total = margins[0]
        for margin in range(len(margins) + 1):
            is_total = margin == len(margins)
            _add_terms(total if is_total else margins[margin], 1.0 if is_total else -1.0, sums)
            if 0 < margin < n_branches:
                for at in range(len(sums)):
                    total[at] += margins[margin, at]
        for at in range(len(sums)):
            sums[at] = max(sums[at] / total[at], 0.0)


@step
def _term(weight: float, table: Floats) -> float:
    return table[unsigned(weight)] if len(table) else x_log2_x(weight)


@kernel
def _swept_gains(sweep: Sweep, terms_of: Floats, scratch: Floats, gains: Floats) -> None:
    """The same sum, kept up to date: a run changes just one class's two cells, and the two branches' weights.

    `terms_of` holds x log x for small whole weights, and is empty if the weights are not whole.
    """
    first, known, classes, upto, ends, _ = sweep
    left, terms, moved, unmoved, sides = scratch[0], scratch[1], scratch[2], scratch[3], scratch[4]
    cut = 0
    for group in range(len(known)):
        if first[group] == first[group + 1]:
            continue
        totals, whole, before = known[group], upto[0, first[group + 1] - 1], 0.0
        table = terms_of[: len(terms_of) if whole < len(terms_of) else 0]
        for label in range(len(totals)):
            left[label], terms[label] = 0.0, _term(totals[label], table)
        cells, per_weight = _term(whole, table), 1 / whole
        for start in range(first[group], first[group + 1], BLOCK):
            size = min(BLOCK, first[group + 1] - start)
            weights, labels, own_ends = upto[0, start:], classes[start:], ends[start:]
            for run in range(size):
                cell = left[labels[run]] = left[labels[run]] + (weights[run] - before)
                before = weights[run]
                if len(table):
                    moved[run] = _term(cell, table) + _term(totals[labels[run]] - cell, table)
                    sides[run] = _term(before, table) + _term(whole - before, table)
                else:
                    moved[run], unmoved[run], sides[run] = cell, totals[labels[run]] - cell, before
            for run in range(size, size if len(table) else size + 8):
                moved[run] = unmoved[run] = sides[run] = 0.0
            for run in range(0 if len(table) else (size + 7) // 8 * 8):  # in whole vectors
                moved[run] = x_log2_x(moved[run]) + x_log2_x(unmoved[run])
                sides[run] = x_log2_x(sides[run]) + x_log2_x(whole - sides[run])
            for run in range(size):
                cells += moved[run] - terms[labels[run]]
                terms[labels[run]] = moved[run]
                gains[unsigned(cut)] = max((cells - sides[run]) * per_weight, 0.0)
                cut += ends_in_cut(own_ends[run])
