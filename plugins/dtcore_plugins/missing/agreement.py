"""The search for tests that agree with a node's own: a recipe whose classes are that test's branches.

Labels number the branches from the heaviest down, so a tie goes the way of the majority.
"""

import functools

import attrs
import numpy as np

from dtcore.plugin import (
    WEIGHT_TOLERANCE,
    Candidates,
    CutChoice,
    Cuts,
    Floats,
    Ints,
    OpenNodes,
    Recipe,
    Values,
    hookimpl,
    kernel,
)
from dtcore_plugins.criterion.spread import BLOCK, by_branch

LEAST_SIDE = 2.0
"""A surrogate must send this weight each way: any column can agree about a single row."""


@attrs.frozen
class Agreement:
    """The weight that a test gets right if each of its branches stands for its commonest label."""

    has_bystanders: bool
    """Whether the last label marks rows that have no branch to agree with."""

    @property
    def traits(self) -> tuple[str, ...]:
        # Bystanders count towards the builder's least weight, so it may skip the first cut that is allowed here.
        return () if self.has_bystanders else ("concave",)

    @hookimpl
    def dtcore_least_weight(self) -> float:
        return LEAST_SIDE

    @hookimpl
    def dtcore_score(self, candidates: Candidates) -> Floats:
        tables, agreed = by_branch(candidates.statistics), np.empty(len(candidates))
        _agree(tables, tables.shape[1] - self.has_bystanders, np.empty((3, BLOCK)), agreed)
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

    has_bystanders: bool

    @hookimpl
    def dtcore_group(self, values: Values) -> Ints:
        tables, grouping = by_branch(values.statistics), np.zeros(values.statistics.shape[:2], np.int64)
        n_labels = tables.shape[1] - self.has_bystanders
        _group(tables, values.n_values, n_labels, np.empty(n_labels + 1, np.int64), grouping)
        return grouping


@functools.cache
def agreement_recipe(has_bystanders: bool) -> Recipe:
    """Only its search is run, in which the last three slots play no part: missing rows are left out of scores."""
    return Recipe(
        criterion=Agreement(has_bystanders),
        categorical_split=Likeliest(has_bystanders),
        numeric_split="threshold",
        missing="refuse",
        leaf="frequency",
    )


def majority(nodes: OpenNodes) -> Floats:
    """`[node]`: the agreement that a surrogate must exceed, which is that of always taking the heaviest branch."""
    return nodes.counts[:, 0] + WEIGHT_TOLERANCE


@kernel
def _agree(tables: Floats, n_labels: int, scratch: Floats, agreed: Floats) -> None:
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
        for at in range(len(sums)):
            sums[at] = sums[at] if n_heavy[at] >= 2 else -np.inf


@kernel
def _group(tables: Floats, n_values: Ints, n_labels: int, group_of: Ints, grouping: Ints) -> None:
    """Values that only bystanders have form a group of their own."""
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
