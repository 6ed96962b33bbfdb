"""A small table with its target, which prints as the code that makes it."""

import re
from collections.abc import Iterable
from typing import Any

import attrs

from dtcore.recipes import Recipe
from dtcore.tree import Tree

TARGETS = (1.0, 2.0, 4.0, 7.5, 0.25, 3.0, 12.0, 5.5)
"""The values of a regression target. They are positive, so that they suit counts, times and logarithms."""


@attrs.frozen(repr=False)
class Sample:
    """The arguments of a fit, as lists. Classes are text, a regression target is floats, and several are lists."""

    X: dict[str, list[Any]]
    y: list[Any]
    sample_weight: list[float] | None = None
    ordinal: dict[str, list[str]] | None = None
    extra: dict[str, list[Any]] | None = None

    @property
    def is_regression(self) -> bool:
        return isinstance(self.y[0], float | list)

    @property
    def has_counts(self) -> bool:
        """Whether its weights are whole numbers. Any others are relative."""
        return all(weight % 1 == 0 for weight in self.sample_weight or ())

    def fit(self, recipe: Recipe, **options: Any) -> Tree:
        """The recipe's tree."""
        options.setdefault("n_jobs", 1)
        options.setdefault("weights_are", "counts" if self.has_counts else "relative")
        return recipe.fit(**attrs.asdict(self, recurse=False), **options)

    def take(self, rows: Iterable[int]) -> "Sample":
        """These rows, in this order."""
        positions = list(rows)

        def pick(values: list[Any]) -> list[Any]:
            return [values[row] for row in positions]

        X, extra = (
            {name: pick(values) for name, values in own.items()} for own in (self.X, self.extra or {})
        )
        return Sample(
            X, pick(self.y), self.sample_weight and pick(self.sample_weight), self.ordinal, extra or None
        )

    def repeated(self) -> "Sample":
        """Each row as often as its whole weight says."""
        rows = [row for row, weight in enumerate(self.sample_weight or ()) for _ in range(int(weight))]
        return attrs.evolve(self.take(rows), sample_weight=None) if rows else self

    def without(self, column: str) -> "Sample":
        """All columns but this one."""
        X, ordinal = (
            {name: own[name] for name in own if name != column} for own in (self.X, self.ordinal or {})
        )
        return attrs.evolve(self, X=X, ordinal=ordinal or None)

    def __repr__(self) -> str:
        given = [f"{name}={value!r}" for name, value in attrs.asdict(self, recurse=False).items() if value]
        return re.sub(r"(?<=[\[ -])inf(?=[],])", 'float("inf")', f"Sample({', '.join(given)})")
