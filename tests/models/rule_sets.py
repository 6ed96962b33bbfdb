"""Arbitrary valid rule sets, and what they predict by definition."""

import math

import numpy as np
from hypothesis import strategies as st

from dtcore.models.rules import Clause, Rule, Rules
from dtcore.models.rules.prediction import labels_of
from dtcore.models.rules.rule import merged
from dtcore.tree.terms import weighted_sum
from tests.tree.strategies import trees


def by_hand(columns, target, rules, base_points, costs=None, **fields):
    """`rules` has (clauses, the position of the class, points)."""
    rate, floor = 1 / len(base_points), min(0.01, 0.5 / len(base_points))
    default = labels_of(np.array([base_points]), floor, costs).item()
    return Rules._of(
        columns=tuple(columns),
        target=target,
        recipe={"name": "by hand"},
        costs=costs,
        rules=tuple(
            Rule(tuple(clauses), target, at, points, 8.0, 6.0, rate) for clauses, at, points in rules
        ),
        default=Rule((), target, default, 0, 4.0, 3.0, rate),
        base_points=tuple(base_points),
        floor=floor,
        counts=(10.0,) * len(base_points),
        **fields,
    )


@st.composite
def rule_sets(draw):
    """Their clauses are the branches of every kind of test. Points are few in kind, so that classes often tie."""
    tree = draw(trees(leaves=["classes"], surrogates=False, max_depth=3))
    clauses = [
        Clause(node.test.position, condition, or_missing)
        for node in tree.nodes()
        for condition in node.conditions
        for or_missing in (False, True)
    ]
    rule = st.tuples(
        st.lists(st.sampled_from(clauses), min_size=1, max_size=3).map(merged) if clauses else st.nothing(),
        st.integers(0, len(tree.classes) - 1),
        st.sampled_from([10, 20, 30, 7, 5000]),
    )
    rules = draw(st.lists(rule, min_size=2, max_size=8)) if clauses else []
    base_points = [draw(st.sampled_from([0, -10, -20])) for _ in tree.classes]
    refuses = draw(st.integers(0, 7)) == 7
    return by_hand(tree.columns, tree.target, rules, base_points, tree.costs, refuses_missing=refuses)


def passes(clause, cells):
    terms = clause.condition.terms
    value = weighted_sum(terms, cells) if terms else cells[clause.position]
    return clause.or_missing if math.isnan(value) else clause.condition.holds(value)


def fires(rule, cells):
    return all(passes(clause, cells) for clause in rule.clauses)


def naive_points(rules, cells):
    points = list(rules.base_points)
    for rule in rules:
        points[rule.class_index] += rule.points * fires(rule, cells)
    return points
