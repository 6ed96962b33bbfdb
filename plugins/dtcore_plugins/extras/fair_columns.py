"""With a column's evidence as the log-likelihood that its best test gains, in nats:

    charge = log(number of groupings), or log(number of cuts) / 2
    credit = memory * log(1 + its evidence at the ancestors, halved at each level)

Cuts pay half, because neighbouring cuts are nearly the same test.
"""

from collections.abc import Generator

import attrs
import numpy as np

from dtcore.plugin import (
    Children,
    Component,
    Context,
    CutChoice,
    Cuts,
    Floats,
    Ints,
    Nodes,
    Rivals,
    Splits,
    hookimpl,
    number,
)

LOG_2 = float(np.log(2))

MOST_DEBT = 5.0
"""A grouping that falls short of its charge by more nats is ruled out, even if no other column offers a test."""


@attrs.frozen
class FairColumns(Component):
    """Each column pays for the number of tests that it could choose from (after Quinlan 1996).

    By chance alone, the best grouping of thousands of postcodes beats a real two-valued column. A column also
    gets credit for what it showed at the ancestors, whose many rows settle a near tie better than a few can.
    """

    memory: float = number(1.5, least=0, most=1e6)

    @hookimpl(wrapper=True)
    def dtcore_choose_cut(self, cuts: Cuts, context: Context) -> Generator[None, CutChoice, CutChoice]:
        choice = yield
        charge = _log_cuts(cuts.n_allowed) * _nat(cuts.nodes, context)[cuts.node]
        return CutChoice(choice.cut, choice.score - charge, choice.margin)

    @hookimpl
    def dtcore_charge(self, rivals: Rivals, context: Context) -> Floats:
        nat, charge = _nat(rivals.nodes, context)[:, None], _log_groupings(rivals.n_values)
        charge[(charge > MOST_DEBT) & (rivals.score < (charge - MOST_DEBT) * nat)] = np.inf
        if (above := rivals.nodes.inherited(self)) is not None:
            charge -= self.memory * np.log1p(above)
        return charge * nat

    @hookimpl
    def dtcore_inherit(self, splits: Splits, children: Children, context: Context) -> Floats:
        rivals, above = splits.rivals, splits.nodes.inherited(self)
        evidence = np.maximum(
            rivals.score / _nat(rivals.nodes, context)[:, None] - _log_groupings(rivals.n_values), 0
        )
        return (evidence if above is None else evidence + above / 2)[splits.node[children.split]]


@attrs.frozen
class FairCuts(Component):
    """`fair_columns` for a forest: as much is charged, in less time, and no column gets credit.

    It charges only cuts, so the categories must be put in line, as `quick_subset` puts them.
    """

    @hookimpl(wrapper=True)
    def dtcore_choose_cut(self, cuts: Cuts, context: Context) -> Generator[None, CutChoice, CutChoice]:
        choice, n_cuts = (yield), np.arange(cuts.n_allowed.max() + 1)
        # A line of k values has k - 1 cuts.
        charges = np.array([_log_groupings(n_cuts + 1), _log_cuts(n_cuts)])
        charge = charges[context.ordered.view(np.int8).take(cuts.column), cuts.n_allowed]
        return choice._replace(score=choice.score - charge * _nat(cuts.nodes, context).take(cuts.node))


def _log_cuts(n_cuts: Ints) -> Floats:
    return np.log(np.maximum(n_cuts, 1)) / 2


def _nat(nodes: Nodes, context: Context) -> Floats:
    """`[node]`: the score that one nat of evidence is worth."""
    if context.scores_are("in_bits"):
        return 1 / (LOG_2 * nodes.weight)
    # A fall in variance, or in Gini impurity, is a chi-square statistic, which is twice the log-likelihood.
    return 2 * nodes.scale / (context.target.freedom(nodes.counts) * nodes.weight)


def _log_groupings(n_values: Ints) -> Floats:
    """k values can be put into two groups in 2 ** (k - 1) - 1 ways."""
    halvings = np.maximum(np.arange(n_values.max() + 1) - 1, 1)
    return (halvings * LOG_2 + np.log1p(-(0.5 ** np.minimum(halvings, 60))))[n_values]  # type: ignore[no-any-return]
