"""A test with r branches is the best of all the ways to merge c values into r groups. Bonferroni's correction
multiplies its p-value by their number:

    categories                      Stirling's number of the second kind, S(c, r)
    ordered values                  C(c - 1, r - 1)
    the same, of which one floats   C(c - 2, r - 2) + r * C(c - 2, r - 1)
"""

import functools
import math

import attrs
import numpy as np

from dtcore.plugin import (
    TIE_TOLERANCE,
    Bools,
    Candidates,
    Context,
    CutChoice,
    Cuts,
    Floats,
    Splits,
    flag,
    hookimpl,
    number,
)
from dtcore.plugin.compiled import kernel
from dtcore_plugins.criterion.p_values import Testing, surprise, tested


@attrs.frozen
class Kass(Testing):
    """-log10 of the p-value of Pearson's test, or of the F test, with Bonferroni's correction (Kass 1980, CHAID).

    Choose it to let significance end the growth: a node is a leaf unless its best test has a p-value of at most
    `level`. With `bonferroni`, a column pays for the number of ways in which its values could have been grouped.
    """

    traits = ("either_task",)

    level: float = number(0.05, least=1e-300, most=1)
    bonferroni: bool = flag(True)

    @hookimpl
    def dtcore_scale(self) -> float:
        return 1.0

    @hookimpl
    def dtcore_score(self, candidates: Candidates, context: Context) -> Floats:
        tables, scores = tested(candidates.statistics, candidates.nodes, context), np.empty(len(candidates))
        _surprises(tables, len(context.target.quantities) > 0, np.empty(tables.shape[2]), scores)
        if self.bonferroni and candidates.n_values is not None:
            weight, nodes = candidates.counts.sum(axis=2), candidates.nodes
            # The missing rows count as one more value if the policy has put them in the table.
            lacking, known = candidates.spread(nodes.missing_weight), candidates.spread(nodes.known_weight)
            floats = (lacking > 0) & (weight.sum(axis=1) > known + lacking / 2)
            shapes = (
                candidates.n_values + floats,
                (weight > 0).sum(axis=1),
                context.ordered[candidates.column],
            )
            scores -= list(map(log_groupings, *(own.tolist() for own in (*shapes, floats))))
        return scores / math.log(10)

    @hookimpl
    def dtcore_choose_cut(self, cuts: Cuts) -> CutChoice:
        """For `threshold`, whose one cut is the best of all those allowed."""
        choice = cuts.first_best(TIE_TOLERANCE, TIE_TOLERANCE)
        return choice._replace(score=choice.score - self.bonferroni * np.log10(np.maximum(cuts.n_allowed, 1)))

    @hookimpl
    def dtcore_accept(self, splits: Splits) -> Bools | None:
        return None if self.level == 1 else splits.score >= -math.log10(self.level)


@functools.lru_cache(maxsize=2**14)
def log_groupings(n_values: int, n_groups: int, is_ordered: bool, floats: bool) -> float:
    """ln of the number of ways to merge the values into groups. With `floats`, one of them may join any group."""
    if not 1 < n_groups < n_values:
        return 0.0
    if is_ordered:
        n_gaps = n_values - 1 - floats
        ways = math.comb(n_gaps, n_groups - 1)
        return math.log(n_groups * ways + math.comb(n_gaps, n_groups - 2) if floats else ways)
    # S(n, k) = k * S(n - 1, k) + S(n - 1, k - 1), for all n - k at once.
    spare = np.arange(n_values - n_groups + 1)
    logs = np.zeros(len(spare))
    for k in range(2, n_groups + 1):
        logs = spare * math.log(k) + np.logaddexp.accumulate(logs - spare * math.log(k))
    return float(logs[-1])


@kernel
def _surprises(tables: Floats, is_numeric: bool, totals: Floats, surprises: Floats) -> None:
    for at in range(len(tables)):
        surprises[at] = surprise(tables[at], is_numeric, totals)
