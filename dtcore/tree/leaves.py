"""What a node predicts if a row ends there: a constant vector, or a linear model."""

import math
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.tree.terms import Term


@attrs.frozen
class Constant:
    """The same outputs for every row."""

    names: tuple[Any, ...]
    values: Floats = attrs.field(eq=attrs.cmp_using(np.array_equal), hash=False)
    """[output], read-only."""
    prediction: Any
    """What `predict` gives: the first output, or a tuple of the first `n_predicted`."""

    @property
    def outputs(self) -> dict[Any, float]:
        """The values by name."""
        return dict(zip(self.names, self.values.tolist(), strict=True))


@attrs.frozen
class Probabilities(Constant):
    """A classifier's constant. Its outputs are named by the classes, and its prediction is one of them."""

    class_index: int


@attrs.frozen
class LinearModel:
    """One number: `prediction`, plus each term. A term whose value is missing adds nothing."""

    prediction: float
    """For a row that is at the centre of every term."""
    terms: tuple[Term, ...]

    @property
    def intercept(self) -> float:
        """The constant of the same model written as intercept + weight * value + ..."""
        return self.prediction - sum(term.weight * term.centre for term in self.terms)

    def at(self, cells: Floats) -> float:
        """Its prediction for one encoded row."""
        total = 0.0
        for term in self.terms:
            if not math.isnan(cell := cells.item(term.position)):
                total += term.at(cell)
        return self.prediction + total


Leaf = Constant | LinearModel
