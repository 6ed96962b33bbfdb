"""One rule, and its clauses."""

import math
from collections.abc import Iterable
from typing import Any

import attrs

from dtcore.data import Column
from dtcore.export import wording
from dtcore.tree import Categories, Condition, Cut, Known, Linear, Test

POINTS_TO_DOUBLE = 20
"""This many points double a class's odds, as on a scorecard. Whole points add up alike in every program."""

POINT = math.log(2) / POINTS_TO_DOUBLE
"""In natural log odds."""


@attrs.frozen(repr=False)
class Clause:
    """What a rule asks of one column, or of one linear test's sum."""

    position: int
    """Of the column in `rules.columns`; for a sum, of the first term's."""
    condition: Condition
    """The known values that pass."""
    or_missing: bool = False
    """A missing or unseen value passes too."""

    @property
    def positions(self) -> tuple[int, ...]:
        """Of the columns that it reads."""
        return tuple(term.position for term in self.condition.terms) or (self.position,)

    @property
    def subject(self) -> tuple[Any, ...]:
        """Equal for clauses on the same column, or the same sum."""
        return self.position, *((term.position, term.weight) for term in self.condition.terms)

    @property
    def key(self) -> tuple[Any, ...]:
        """Equal for equal clauses. Unlike the clause's own hash, it does not read all of a column's categories."""
        own = self.condition
        return self.subject, own.above, own.at_most, own.codes, own.negated, self.or_missing

    def as_tests(self) -> list[tuple[Test, int]]:
        """Two-way tests as a tree has them, each with the branch that a known value must take."""
        condition, start = self.condition, (self.condition.column, self.position, 2)
        if condition.codes:
            return [(Categories(*start, dict.fromkeys(condition.codes, 0), 1), int(condition.negated))]
        is_empty, terms = condition.codes is not None, condition.terms
        if is_empty or condition.is_total:
            return [(Linear(*start, math.inf, terms=terms) if terms else Known(*start), int(is_empty))]
        return [
            (Linear(*start, bound, terms=terms) if terms else Cut(*start, bound), branch)
            for bound, branch in ((condition.above, 1), (condition.at_most, 0))
            if bound is not None
        ]

    def to_text(self, *, full: bool = False) -> str:
        return wording.route_text(self.condition, float(self.or_missing), wording.Style(full))

    def __repr__(self) -> str:
        return self.to_text(full=True)


def merged(clauses: Iterable[Clause]) -> tuple[Clause, ...]:
    """Clauses that the same rows pass, with one for each column or sum, and the shorter list of categories."""
    found: dict[tuple[Any, ...], Clause] = {}
    for clause in clauses:
        if (other := found.get(clause.subject)) is not None:
            both = other.condition & clause.condition
            clause = Clause(clause.position, both, other.or_missing and clause.or_missing)
        found[clause.subject] = clause
    return tuple(attrs.evolve(clause, condition=_plainest(clause.condition)) for clause in found.values())


def _plainest(condition: Condition) -> Condition:
    if condition.is_empty:
        return Condition(condition.column, codes=(), terms=condition.terms)
    n_categories, codes = len(condition.column.categories), condition.codes
    if codes is None or condition.negated or 2 * len(codes) <= n_categories + 1:
        return condition.shortest()
    others = tuple(sorted(set(range(n_categories)).difference(codes)))
    return Condition(condition.column, codes=others or None, negated=bool(others))


@attrs.frozen(repr=False)
class Rule:
    """If every clause holds, the rule fires, and adds its points to its class.

    Its figures are of the training rows, by their own weights: before class weights and costs.
    """

    clauses: tuple[Clause, ...]
    """The default has none. It applies where no rule fires."""
    target: Column
    class_index: int
    points: int
    support: float
    """The weight of the rows on which it fires."""
    correct: float
    """The weight of those of them that have its class."""
    base_rate: float
    """Its class's share of all the rows."""

    @property
    def label(self) -> Any:
        return self.target.categories[self.class_index]

    @property
    def confidence(self) -> float:
        """Its class's share of the rows on which it fires; NaN if there were none."""
        return self.correct / self.support if self.support else math.nan

    @property
    def lift(self) -> float:
        """Its confidence, over its class's share of all the rows."""
        return self.confidence / self.base_rate if self.base_rate else math.nan

    def to_text(self, *, full: bool = False) -> str:
        """`full` keeps long lists of categories whole, and gives a sum's exact terms."""
        conclusion = f"{wording.value_text(self.target.name)} = {wording.value_text(self.label)}"
        figures = f"support {wording.weight_text(self.support)}"
        if math.isfinite(self.lift):
            lift = wording.rounded_text(self.lift, 3)
            figures += f", confidence {wording.percent_text(self.confidence)}, lift {lift}"
        if not self.clauses:
            return f"DEFAULT {conclusion} ({figures})"
        premise = " AND ".join(clause.to_text(full=full) for clause in self.clauses)
        return f"IF {premise} THEN {conclusion} ({figures}, {self.points:+} points)"

    def __repr__(self) -> str:
        return self.to_text()
