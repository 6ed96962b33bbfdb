"""The search for tests that agree with a node's own: a recipe whose classes are that test's branches.

Labels number the branches from the heaviest down, so a tie goes the way of the majority.
"""

import functools

import attrs
import numpy as np

from dtcore.plugin import (
    WEIGHT_TOLERANCE,
    Bools,
    Candidates,
    Context,
    CutChoice,
    Cuts,
    Floats,
    Ints,
    OpenNodes,
    Recipe,
    Values,
    hookimpl,
)
from dtcore.plugin.compiled import Sweep, by_branch, ends_in_cut, kernel, unsigned
from dtcore_plugins.criterion.spread import BLOCK

LEAST_SIDE = 2.0
"""A cut must send this weight each way, as in rpart: some column always has a single row at its end."""


@attrs.frozen
class Agreement:
    """The weight that a test gets right if each of its branches stands for its commonest label."""

    has_unplaced: bool
    """Whether the last label marks rows that have no branch to agree with."""
    two_branches: bool

    @property
    def traits(self) -> tuple[str, ...]:
        # Unplaced rows count towards the builder's least weight, so it might skip the first cut allowed here.
        return ("concave",) * (not self.has_unplaced) + ("sweeps",) * self.two_branches

    @hookimpl
    def dtcore_least_weight(self, context: Context) -> Floats:
        return np.where(context.ordered[None], LEAST_SIDE, 0.0)

    @hookimpl
    def dtcore_score(self, candidates: Candidates, context: Context) -> Floats:
        if candidates.sweep is not None:
            agreed = np.empty(len(candidates) + 1)  # the spare place takes what follows the last cut
            _sweep(candidates.sweep, agreed)
            return agreed[:-1]
        tables, agreed = by_branch(candidates.statistics), np.empty(len(candidates))
        is_cut = np.zeros(0, np.bool_)
        if self.has_unplaced:
            is_cut = candidates.spread(
                np.broadcast_to(context.ordered, candidates.nodes.missing_weight.shape)
            )
        _agree(tables, tables.shape[1] - self.has_unplaced, is_cut, np.empty((3, BLOCK)), agreed)
        return agreed

    @hookimpl
    def dtcore_choose_cut(self, cuts: Cuts) -> CutChoice:
        choice = cuts.first_best(WEIGHT_TOLERANCE)
        useless = choice.score <= majority(cuts.nodes)[cuts.node]
        choice.cut[useless], choice.score[useless] = -1, -np.inf
        return choice


@attrs.frozen
class Likeliest:
    """Groups the values by their commonest label."""

    has_unplaced: bool

    @hookimpl
    def dtcore_group(self, values: Values) -> Ints:
        tables, grouping = by_branch(values.statistics), np.zeros(values.statistics.shape[:2], np.int64)
        n_labels = tables.shape[1] - self.has_unplaced
        _group(tables, values.n_values, n_labels, np.empty(n_labels + 1, np.int64), grouping)
        return grouping


@functools.cache
def agreement_recipe(has_unplaced: bool, two_branches: bool) -> Recipe:
    """Only its search is run. The last three slots play no part in that, so scores leave missing rows out."""
    return Recipe(
        criterion=Agreement(has_unplaced, two_branches),
        categorical_split=Likeliest(has_unplaced),
        numeric_split="threshold",
        missing="refuse",
        leaf="frequency",
    )


def majority(nodes: OpenNodes) -> Floats:
    """`[node]`: the agreement to exceed, which is that of always taking the heaviest branch."""
    return nodes.counts[:, 0] + WEIGHT_TOLERANCE


@kernel
def _agree(tables: Floats, n_labels: int, is_cut: Bools, scratch: Floats, agreed: Floats) -> None:
    """`is_cut` marks the tests whose sides must be weighed without the unplaced rows, or is empty."""
    weight, most, n_heavy = scratch[0], scratch[1], scratch[2]
    for start in range(0, len(agreed), BLOCK):
        sums = agreed[start : start + BLOCK]
        for at in range(len(sums)):
            sums[at] = n_heavy[at] = weight[at] = most[at] = 0.0
        for branch in range(len(tables)):
            for label in range(n_labels):
                cells = tables[branch, label, start:]
                for at in range(len(sums)):
                    weight[at] += cells[at]
                    most[at] = max(most[at], cells[at])
            for at in range(len(sums)):
                sums[at] += most[at]
                n_heavy[at] += weight[at] >= LEAST_SIDE - WEIGHT_TOLERANCE
                weight[at] = most[at] = 0.0
        checked = is_cut[start : start + BLOCK]
        for at in range(len(checked)):
            sums[at] = -np.inf if checked[at] & (n_heavy[at] < 2) else sums[at]


@kernel
def _sweep(sweep: Sweep, agreed: Floats) -> None:
    """The same for the cuts that mimic a test with two branches, a major and a minor."""
    first, known, labels, upto, ends, _ = sweep
    cut, least = 0, LEAST_SIDE - WEIGHT_TOLERANCE
    for group in range(len(known)):
        start, stop = first[group], first[group + 1]
        own, weight, marks = labels[start:stop], upto[0, start:stop], ends[start:stop]
        all_major, all_minor = known[group, 0], known[group, 1]
        major = minor = before = 0.0
        for run in range(len(weight) - 1):
            moved, before = weight[run] - before, weight[run]
            major += moved * (own[run] == 0)
            minor += moved * (own[run] == 1)
            right = max(all_major - major, all_minor - minor)
            is_light = min(major + minor, all_major + all_minor - (major + minor)) < least
            agreed[unsigned(cut)] = -np.inf if is_light else max(major, minor) + right
            cut += ends_in_cut(marks[run])


@kernel
def _group(tables: Floats, n_values: Ints, n_labels: int, group_of: Ints, grouping: Ints) -> None:
    """Values that only unplaced rows have form a group of their own."""
    for candidate in range(len(grouping)):
        for label in range(n_labels + 1):
            group_of[label] = -1
        for value in range(n_values[candidate]):
            best, needed = n_labels, 0.0
            for label in range(n_labels):
                if tables[value, label, candidate] > needed:
                    best, needed = label, tables[value, label, candidate] + WEIGHT_TOLERANCE
            group_of[best] = value if group_of[best] < 0 else group_of[best]
            grouping[candidate, value] = group_of[best]
