"""What must hold of a rule set before a kernel, which checks no bounds, may read it."""

import itertools
import math
from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from dtcore.data import Column
from dtcore.errors import DataError
from dtcore.models.rules.prediction import labels_of
from dtcore.models.rules.rule import Clause, Rule
from dtcore.tree.validation import MAX_COUNT, check_model

if TYPE_CHECKING:
    from dtcore.models.rules.rules import Rules

MAX_POINTS = 10**6
"""Far beyond any fit's, and small enough that every sum is exact."""


def check_rules(model: "Rules") -> None:
    """Raise a DataError at the first fault."""
    default, n_classes = model.default, len(model.classes)
    check_model(model)
    if not n_classes:
        raise DataError("A rule set's target must be classes.")
    if len(model.base_points) != n_classes or max(map(abs, model.base_points)) > MAX_POINTS:
        raise DataError("The base points are too large, or not one for each class.")
    if not 0 < model.floor <= 1 / n_classes:
        raise DataError("The floor is not above 0, and at most one over the number of classes.")
    if len(model.counts) != n_classes or not all(0 <= count <= MAX_COUNT for count in model.counts):
        raise DataError("The counts are negative, too large, or not one for each class.")
    if default.class_index != labels_of(np.array([model.base_points]), model.floor, model.costs).item():
        raise DataError("The default is not the class that the base points give.")
    if fault := _fault_of_figures(default, n_classes):
        raise DataError(f"The default {fault}.")
    for number, rule in enumerate(model):
        faults = (_fault_of_clause(clause, model.columns) for clause in rule.clauses)
        fault = _fault_of_figures(rule, n_classes) or next(filter(None, faults), None)
        if not rule.clauses or not 0 < rule.points <= MAX_POINTS:
            fault = f"has no clauses, or points outside 1 to {MAX_POINTS:,}"
        if fault:
            raise DataError(f"Rule {number} {fault}.")


def _fault_of_figures(rule: Rule, n_classes: int) -> str | None:
    if not 0 <= rule.class_index < n_classes:
        return "predicts a class that does not exist"
    if not 0 <= rule.correct <= rule.support <= MAX_COUNT:
        return "has a support that is too large, or below the weight that it gets right"
    return None


def _fault_of_clause(clause: Clause, columns: Sequence[Column]) -> str | None:
    condition = clause.condition
    if not all(0 <= position < len(columns) for position in (clause.position, *clause.positions)):
        return "reads a column that does not exist"
    column, codes = columns[clause.position], condition.codes
    bounds = [bound for bound in (condition.above, condition.at_most) if bound is not None]
    is_sum = all(
        columns[term.position].kind == "numeric" and math.isfinite(term.weight) for term in condition.terms
    )
    if not is_sum or clause.positions[0] != clause.position:
        return "has a malformed linear test"
    is_categorical = column.kind == "categorical"
    if (bounds and (is_categorical or codes is not None)) or (codes and not is_categorical):
        return "has a clause that does not suit its column's kind"
    if any(map(math.isnan, bounds)) or (bounds and condition.is_empty):
        return "has bounds that are not numbers, or do not rise"
    if condition.negated and (not codes or condition.is_empty):
        return "leaves out no category, or all of them"
    if not all(
        one < other for one, other in itertools.pairwise([-1, *(codes or ()), len(column.categories)])
    ):
        return "lists a category that does not exist, or lists them out of order"
    return None
