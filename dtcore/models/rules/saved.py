"""A rule set as its file holds it. docs/tree-format.md states the keys."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from dtcore.data import Column
from dtcore.models.rules.rule import Clause, Rule
from dtcore.models.rules.rules import Rules
from dtcore.tree import Condition, Term
from dtcore.tree.json_values import dump_array, field, read_array

_NULL = type(None)


def dump_rules(model: Rules) -> dict[str, Any]:
    """The keys that follow those which every model has."""
    return {
        "counts": list(model.counts),
        "base_points": list(model.base_points),
        "floor": model.floor,
        "refuses_missing": model.refuses_missing,
        "default": _dump_figures(model.default),
        "rules": [
            _dump_figures(rule) | {"points": rule.points, "clauses": list(map(_dump_clause, rule.clauses))}
            for rule in model
        ],
    }


def _dump_figures(rule: Rule) -> dict[str, Any]:
    return {"class": rule.class_index, "support": rule.support, "correct": rule.correct}


def _dump_clause(clause: Clause) -> dict[str, Any]:
    condition = clause.condition
    return {
        "columns": list(clause.positions),
        "weights": [term.weight for term in condition.terms],
        "bounds": dump_array(np.array([condition.above, condition.at_most], np.float64)),
        "categories": None if condition.codes is None else list(condition.codes),
        "negated": condition.negated,
        "or_missing": clause.or_missing,
    }


def read_rules(document: dict[str, Any], shared: dict[str, Any]) -> Rules:
    """The rule set in a file, given the fields of `Model`. It is still to be validated."""
    target, rules = shared["target"], []
    counts = read_array(document, "counts", np.float64, len(target.categories)).tolist()
    rates = [count / (sum(counts) or 1) for count in counts]
    for number, record in enumerate(field(document, "rules", list)):
        try:
            clauses = tuple(_read_clause(each, shared["columns"]) for each in field(record, "clauses", list))
            rules.append(_read_rule(record, clauses, field(record, "points", int), target, rates))
        except ValueError as error:
            raise ValueError(f"Rule {number}: {error}") from None
    return Rules._of(
        rules=tuple(rules),
        default=_read_rule(field(document, "default", dict), (), 0, target, rates),
        base_points=tuple(read_array(document, "base_points", np.int64, len(counts)).tolist()),
        floor=float(field(document, "floor", float, int)),
        counts=tuple(counts),
        refuses_missing=field(document, "refuses_missing", bool),
        **shared,
    )


def _read_rule(
    record: Any, clauses: tuple[Clause, ...], points: int, target: Column, rates: list[float]
) -> Rule:
    label = field(record, "class", int)
    if not 0 <= label < len(rates):
        raise ValueError("'class' names one that does not exist")
    support, correct = (float(field(record, key, float, int)) for key in ("support", "correct"))
    return Rule(clauses, target, label, points, support, correct, rates[label])


def _read_list(record: Any, key: str, dtype: type) -> list[Any]:
    return read_array(record, key, dtype, len(field(record, key, list))).tolist()  # type: ignore[no-any-return]


def _read_clause(record: Any, columns: Sequence[Column]) -> Clause:
    positions, weights = _read_list(record, "columns", np.int64), _read_list(record, "weights", np.float64)
    if len(positions) != (len(weights) or 1) or not all(0 <= at < len(columns) for at in positions):
        raise ValueError("'columns' must hold one that exists, or one for each of 'weights'")
    terms = tuple(Term(columns[at], at, weight) for at, weight in zip(positions, weights, strict=False))
    above, at_most = (
        bound if bound == bound else None for bound in read_array(record, "bounds", np.float64, 2).tolist()
    )
    is_listed = field(record, "categories", list, _NULL) is not None
    codes = tuple(_read_list(record, "categories", np.int64)) if is_listed else None
    condition = Condition(columns[positions[0]], above, at_most, codes, field(record, "negated", bool), terms)
    return Clause(positions[0], condition, field(record, "or_missing", bool))
