"""With w the branches' shares of the weight, and the rows without a value as one more branch:

split information = -sum(w * log2(w))
score             = gain / split information
"""

from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.plugin import (
    Bools,
    Candidates,
    Component,
    Context,
    CutChoice,
    Cuts,
    Dataset,
    Floats,
    Ints,
    Nodes,
    Rivals,
    Rows,
    Target,
    Trait,
    component,
    flag,
    hookimpl,
    slot_of,
    text_of,
    traits_of,
)
from dtcore.plugin.compiled import brief_kernel, kernel, x_log2_x
from dtcore_plugins.criterion.information_gain import Entropy

CLEARLY = 1e-6
"""C4.5's tolerance: one number clearly exceeds another only by more than this."""

AVERAGE_SLACK = 1e-3
"""A gain this far below the average still passes the filter."""

MANY_VALUES = 0.3
"""A column with this many categories for each row is left out of the average, which it would inflate."""


def _criterion(given: Any) -> Any:
    impurity = component(given)
    if slot_of(impurity) != "criterion":
        raise ValueError(f"impurity must be a criterion, and {text_of(impurity)} is not.")
    return impurity


@attrs.frozen
class GainRatio(Component):
    """C4.5's choice: the best ratio of gain to split information, among columns of at least average gain.

    A cut is chosen by gain, and is charged log2(number of cuts) / weight (Quinlan 1993, "C4.5: Programs for
    Machine Learning"; Quinlan 1996, "Improved use of continuous attributes in C4.5"). In regression, the gain is
    taken as a share of the node's impurity, so that it has no unit.
    """

    impurity: Any = attrs.field(default=Entropy(), converter=_criterion)
    cut_charge: bool = flag(True)
    average_filter: bool = flag(True)
    many_valued_alone: bool = flag(True)
    """Whether a node may be split when only many-valued columns offer a test. Weka's may not."""

    @property
    def traits(self) -> frozenset[Trait]:
        return traits_of(self.impurity)

    @hookimpl
    def dtcore_target(self, dataset: Dataset) -> Target | None:
        own = getattr(self.impurity, "dtcore_target", None)
        return own and own(dataset)

    @hookimpl
    def dtcore_start(self, context: Context) -> None:
        context.ask(self.impurity, "dtcore_start")
        least = MANY_VALUES * context.weight - CLEARLY
        many = [
            column.kind == "categorical" and len(column.categories) >= least for column in context.columns
        ]
        context.cache[GainRatio] = np.zeros(len(many), np.bool_) if all(many) else np.array(many)

    @hookimpl
    def dtcore_statistics(self, rows: Rows, context: Context) -> Floats | None:
        return context.ask(self.impurity, "dtcore_statistics", rows=rows)  # type: ignore[no-any-return]

    @hookimpl
    def dtcore_scale(self, context: Context) -> float | None:
        return 1.0 if context.is_regression else None

    @hookimpl
    def dtcore_score(self, candidates: Candidates, context: Context) -> Floats:
        gain: Floats = context.ask(self.impurity, "dtcore_score", candidates=candidates)
        return (
            gain / self._unit(candidates.nodes, context)[candidates.node] if context.is_regression else gain
        )

    def _unit(self, nodes: Nodes, context: Context) -> Floats:
        scale = context.ask(self.impurity, "dtcore_scale", nodes=nodes)
        return nodes.variance if scale is None else np.broadcast_to(scale, len(nodes))

    @hookimpl
    def dtcore_choose_cut(self, cuts: Cuts) -> CutChoice:
        choice = cuts.first_best(CLEARLY, floor=0.0)
        _charge(
            cuts.n_allowed, cuts.node, cuts.nodes.weight, bool(self.cut_charge), choice.score, choice.margin
        )
        return choice

    @hookimpl
    def dtcore_choose_column(self, rivals: Rivals, context: Context) -> tuple[Ints, Floats]:
        weight, size = rivals.nodes.weight, len(rivals.nodes)
        tests = _Tests(
            rivals.score, rivals.first, rivals.n_branches, rivals.statistics, rivals.missing_weight
        )
        rules = context.cache[GainRatio], bool(self.average_filter), bool(self.many_valued_alone)
        winner, ratio = np.empty(size, np.int64), np.empty(size)
        _choose(tests, context.n_classes, weight, *rules, winner, ratio)
        return winner, ratio


class _Tests(NamedTuple):
    """The arrays of `Rivals`, for a kernel."""

    gain: Floats
    first: Ints
    n_branches: Ints
    statistics: Floats
    missing: Floats


@brief_kernel
def _charge(n_cuts: Ints, node: Ints, weight: Floats, charged: bool, gain: Floats, margin: Floats) -> None:
    for group in range(len(gain)):
        if charged and n_cuts[group]:
            gain[group] -= np.log2(n_cuts[group]) / weight[node[group]]
        if gain[group] <= 0:  # no cut that was skipped could make the column usable
            margin[group] = 0.0
        if gain[group] < CLEARLY:
            gain[group] = -np.inf


@kernel
def _choose(
    tests: _Tests,
    n_classes: int,
    weight: Floats,
    many_valued: Bools,
    average_filter: bool,
    many_valued_alone: bool,
    winner: Ints,
    ratio: Floats,
) -> None:
    gain, first, n_branches, statistics, missing = tests
    for node in range(len(winner)):
        winner[node], ratio[node] = -1, -np.inf
        total, n_averaged, many_total, n_many = 0.0, 0, 0.0, 0
        for column in range(len(many_valued)):
            if n_branches[node, column] and many_valued[column]:
                many_total, n_many = many_total + gain[node, column], n_many + 1
            elif n_branches[node, column]:
                total, n_averaged = total + gain[node, column], n_averaged + 1
        if not n_averaged and many_valued_alone:
            total, n_averaged = many_total, n_many
        if average_filter and not n_averaged:
            continue
        least = total / n_averaged - AVERAGE_SLACK if average_filter else -np.inf
        whole = x_log2_x(weight[node])
        for column in range(len(many_valued)):
            if not n_branches[node, column] or gain[node, column] < least:
                continue
            information = whole - x_log2_x(missing[node, column])
            for branch in range(first[node, column], first[node, column] + n_branches[node, column]):
                branch_weight = 0.0
                for label in range(n_classes):
                    branch_weight += statistics[branch, label]
                information -= x_log2_x(branch_weight)
            own = gain[node, column] * weight[node] / information
            if (
                information < CLEARLY
                or abs(gain[node, column]) * (weight[node] - missing[node, column]) < CLEARLY
            ):
                own = 0.0
            # A ratio of about 0 wins only if there is no other, and min_gain then rejects it.
            own = 0.0 if 0 < own <= CLEARLY else own
            if own - ratio[node] > CLEARLY or ratio[node] <= 0 < own:
                winner[node], ratio[node] = column, own
