import math

import attrs
import numpy as np

from dtcore.plugin import (
    TIE_TOLERANCE,
    Candidates,
    Context,
    Floats,
    Ints,
    Proposals,
    Rivals,
    Routing,
    Splits,
    Trait,
    hookimpl,
    number,
)
from dtcore.plugin.compiled import kernel
from dtcore_plugins.criterion.p_values import Testing, surprise, tested
from dtcore_plugins.missing.most_common import heaviest

APART = -1


@attrs.frozen
class Floating(Testing):
    """Rows without a value join the branch that they resemble most, or else get their own (Kass 1980, CHAID).

    They stay apart if they differ from every branch with a p-value of at most `level`, and are enough for a branch.
    `merge` and `intervals` then treat them as one more value, which has no place in the order. At a node that had
    no such rows in training, they take the heaviest branch.
    """

    traits = ("many_branches",)

    level: float = number(0.05, least=1e-300, most=1)

    @hookimpl
    def dtcore_score_missing(self, candidates: Candidates, context: Context) -> Floats:
        hosts = self._hosts(candidates, context)
        return context.score(
            candidates.with_missing(np.where(hosts == APART, candidates.counts.shape[1], hosts))
        )

    @hookimpl
    def dtcore_propose(self, rivals: Rivals, context: Context) -> Proposals | None:
        """A column whose known values give no test may still part them from the missing ones."""
        is_searched = ~(context.ordered & context.recipe.has(Trait.PROPOSES_CUTS))
        node, column = (is_searched & (rivals.n_branches == 0) & (rivals.nodes.missing_weight > 0)).nonzero()
        return Proposals.known(node, column).merged_from(rivals.n_values[node, column]) if len(node) else None

    @hookimpl
    def dtcore_route_missing(self, splits: Splits, context: Context) -> Routing:
        shares, apart = heaviest(splits), np.zeros(len(splits), np.bool_)
        if len(which := (splits.missing_weight > 0).nonzero()[0]):
            hosts = self._hosts(splits.candidates(which), context)
            apart[which] = hosts == APART
            shares[splits.missing_weight[splits.split] > 0] = 0
            shares[splits.first[which] + hosts.clip(0)] = 1
        return Routing(shares, apart)

    def _hosts(self, candidates: Candidates, context: Context) -> Ints:
        """`[candidate]`: the branch that its missing rows join, or APART."""
        nodes, hosts = candidates.nodes, np.zeros(len(candidates), np.int64)
        tables, missing = (
            tested(own, nodes, context) for own in (candidates.statistics, candidates.missing_statistics)
        )
        is_numeric, least = len(context.target.quantities) > 0, np.full(len(hosts), np.inf)
        _find_closest(tables, missing, is_numeric, np.empty((3, tables.shape[2])), hosts, least)
        weight = candidates.missing @ size_of_labels(context)
        has_room = np.count_nonzero(candidates.counts.sum(axis=2), axis=1) < nodes.most_branches
        is_enough = (weight > 0) & (weight >= candidates.spread(nodes.least_weight))
        return np.where(is_enough & has_room & (least >= -math.log(self.level)), APART, hosts)


def size_of_labels(context: Context) -> Floats:
    """`[class]`: what its weight counts towards `least_weight`, so that `min_leaf` is met under class weights."""
    if (factors := context.target.label_weights) is None:
        return np.ones(context.n_classes)
    lowest = factors[factors > 0].min()
    return lowest / np.maximum(factors, lowest)  # type: ignore[no-any-return]


@kernel
def _find_closest(
    tables: Floats, missing: Floats, is_numeric: bool, scratch: Floats, hosts: Ints, least: Floats
) -> None:
    n_weights = 1 if is_numeric else tables.shape[2]
    for at in range(len(tables)):
        for branch in range(tables.shape[1] if missing[at, :n_weights].sum() > 0 else 0):
            if tables[at, branch, :n_weights].sum() > 0:
                for statistic in range(tables.shape[2]):
                    scratch[0, statistic] = tables[at, branch, statistic]
                    scratch[1, statistic] = missing[at, statistic]
                own = surprise(scratch[:2], is_numeric, scratch[2])
                if own + TIE_TOLERANCE * (1 + own) < least[at]:
                    hosts[at], least[at] = branch, own
