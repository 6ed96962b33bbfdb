"""The code that `to_python` copies into a rule set's module, beneath that of the trees' tests and columns.

It may import only the standard library. Tests hold it equal to `Rules.predict`.
"""

from collections.abc import Mapping
from typing import Any, NamedTuple

from dtcore.export.standalone import Column, Test, _get, _value

# From here on, it is copied.


class Clause(NamedTuple):
    test: Test
    child: int  # what the test must give for a known value
    or_missing: bool = False

    def holds(self, cells: Mapping[str, Any]) -> bool:
        value = _value(self.test, cells)
        return self.or_missing if value is None else self.test.child(value) == self.child


class Rule(NamedTuple):
    position: int  # of its class
    points: int
    clauses: tuple[Clause, ...]


class RuleSet(NamedTuple):
    columns: Mapping[str, Column]
    classes: tuple[Any, ...]
    base_points: tuple[int, ...]
    points_to_double: int
    hopeless: int  # a class that is further behind counts as this far
    floor: float  # the least probability
    costs: list[list[float]] | None  # [true class][predicted class]
    tolerance: float  # with costs, the first class this near the least cost wins
    refuses_missing: bool
    rules: Mapping[int, Rule]

    def fired(self, row: Mapping[str, Any]) -> list[int]:
        cells = {name: column.cell(_get(row, name), name) for name, column in self.columns.items()}
        for name, cell in cells.items():
            if cell is None and self.refuses_missing:
                raise ValueError(f"Column {name!r} is missing or unknown, which this rule set refuses.")
        return [at for at, rule in self.rules.items() if all(each.holds(cells) for each in rule.clauses)]

    def points(self, row: Mapping[str, Any]) -> list[int]:
        points = list(self.base_points)
        for number in self.fired(row):
            points[self.rules[number].position] += self.rules[number].points
        return points

    def probabilities(self, row: Mapping[str, Any]) -> list[float]:
        points = self.points(row)
        most = max(points)
        odds = [2 ** (max(own - most, -self.hopeless) / self.points_to_double) for own in points]
        total = sum(odds)
        return [self.floor + (1 - self.floor * len(odds)) * own / total for own in odds]

    def predict(self, row: Mapping[str, Any]) -> Any:
        if self.costs is None:
            points = self.points(row)
            return self.classes[points.index(max(points))]
        chances, scale = self.probabilities(row), max(max(map(abs, costs)) for costs in self.costs) or 1.0
        losses = [
            sum(chance * cost / scale for chance, cost in zip(chances, costs, strict=True))
            for costs in zip(*self.costs, strict=True)
        ]
        least = min(losses)
        return self.classes[[loss - least <= self.tolerance for loss in losses].index(True)]
