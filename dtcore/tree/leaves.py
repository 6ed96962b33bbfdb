"""What a node predicts if a row ends there: a constant vector, or a linear model."""

import math
from typing import Any

import attrs
import numpy as np

from dtcore.arrays import Floats
from dtcore.tree.decision import decide
from dtcore.tree.model import Model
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


def constant_leaf(model: Model, values: Floats, class_index: int | None = None) -> Constant:
    """A view of values[output]. Without `class_index`, a classifier's is decided from the values."""
    if model.is_regression:
        size = model.n_predicted
        prediction = values.item(0) if size == 1 else tuple(values[:size].tolist())
        return Constant(model.output_names, values, prediction)
    at = decide(values[None], model.costs).item(0) if class_index is None else class_index
    classes = model.target.categories
    return Probabilities(classes, values, classes[at], at)
