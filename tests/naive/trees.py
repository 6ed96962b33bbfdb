"""Rows, tests and nodes, and prediction."""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

SMALL = 1e-6


def about(a, b):
    return abs(a - b) < SMALL


def clearly_exceeds(a, b):
    return a - b > SMALL


def reaches(a, b):
    return b - a < SMALL


class Row(NamedTuple):
    values: tuple
    """A number, the position of a category or of a level, or None, for each column."""
    label: int
    weight: float
    part: float = 1.0
    """How much of the row is here."""


class Attribute(NamedTuple):
    kind: str
    n_values: int = 0


class Problem(NamedTuple):
    attributes: list[Attribute]
    n_classes: int
    rows: list[Row]

    def cleaned(self):
        """Without the rows that count for nothing, and with weights whose mean is at least 1."""
        rows = [row for row in self.rows if row.weight > 0 and row.label is not None]
        mean = min(weight_of(rows) / len(rows), 1)
        return self._replace(rows=[row._replace(weight=row.weight / mean) for row in rows])

    def counts(self, rows):
        counts = [0.0] * self.n_classes
        for row in rows:
            counts[row.label] += row.weight
        return counts


class Question(NamedTuple):
    """`value <= threshold` against the rest or, with no threshold, a branch for each declared value."""

    column: int
    n_branches: int
    threshold: float | None = None

    def branch(self, values):
        value = values[self.column]
        return value if value is None or self.threshold is None else int(value > self.threshold)

    def divide(self, rows):
        """The rows of each branch, and the rows without a value."""
        branches, missing = [[] for _ in range(self.n_branches)], []
        for row in rows:
            branch = self.branch(row.values)
            (missing if branch is None else branches[branch]).append(row)
        return branches, missing


@dataclass
class Node:
    counts: list[float]
    question: Question | None = None
    shares: list[float] = field(default_factory=list)
    children: list["Node"] = field(default_factory=list)

    @property
    def is_empty(self):
        return about(sum(self.counts), 0)

    def leaves(self):
        return [leaf for child in self.children for leaf in child.leaves()] or [self]


def weight_of(rows):
    return math.fsum(row.weight for row in rows)


def information(counts):
    """Entropy, in bits, times the total weight."""

    def h(x):
        return 0 if x < SMALL else x * math.log2(x)

    return h(sum(counts)) - sum(map(h, counts))


def majority(counts):
    best, record = 0, 0
    for label, count in enumerate(counts):
        if clearly_exceeds(count, record):
            best, record = label, count
    return best


def errors(counts):
    return sum(counts) - counts[majority(counts)]


def probabilities(node, values):
    if node.question:
        branch = node.question.branch(values)
        if branch is None:
            parts = [
                [share * p for p in probabilities(child, values)]
                for share, child in zip(node.shares, node.children, strict=True)
                if not child.is_empty
            ]
            return [sum(column) for column in zip(*parts, strict=True)]
        if not node.children[branch].is_empty:
            return probabilities(node.children[branch], values)
    return [count / sum(node.counts) for count in node.counts]
