"""How well a tree predicts: errors and a confusion matrix, or RMSE and R². It needs no scikit-learn."""

import math
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats
from dtcore.comparing.aligned import aligned
from dtcore.comparing.problem import Problem
from dtcore.comparing.progress import counting
from dtcore.data import Folds, Table, encode_target
from dtcore.data.matching import NO_MATCH
from dtcore.data.weights import as_weights
from dtcore.errors import DataError
from dtcore.export.wording import percent_text, rounded_text, value_text
from dtcore.recipes.recipe import Recipe

_WIDEST_MATRIX = 40
"""With more classes than this, no screen holds a confusion matrix."""


@attrs.frozen(eq=False)
class Answers:
    """The right answer for each row: a number, or a position among `classes`."""

    truth: NDArray[Any]
    weights: Floats | None
    classes: tuple[Any, ...]

    @classmethod
    def of_training(cls, problem: Problem) -> "Answers":
        return cls(problem.dataset.y, problem.weights, problem.classes)

    def headline(self, title: str, predicted: NDArray[Any], costs: Floats | None) -> str:
        total = len(self.truth) if self.weights is None else self.weights.sum()
        if not self.classes:
            squared = np.average((predicted - self.truth) ** 2, weights=self.weights)
            deviations = self.truth - np.average(self.truth, weights=self.weights)
            variance = np.average(deviations**2, weights=self.weights)
            r2 = f"{1 - squared / variance:z.4f}" if np.ptp(self.truth) and variance else "undefined"
            return f"{title} error: RMSE {rounded_text(math.sqrt(squared), 5)}, R² {r2}"
        wrong = self._sum(predicted != self.truth)
        line = f"{title} error: {_amount(wrong)} of {_amount(total)} ({percent_text(wrong / total)})"
        if costs is None:
            return line
        # As where `costs` names no cost, getting a class that it lacks wrong costs 1.
        costs = np.pad(costs, ((0, len(self.classes) - len(costs)), (0, 0)), constant_values=1)
        return f"{line}, cost {_amount(self._sum(costs[self.truth, predicted]))}"

    def report(self, title: str, predicted: NDArray[Any], costs: Floats | None) -> str:
        """The headline, and for classes their confusion matrix, precision and recall."""
        lines = [self.headline(title, predicted, costs)]
        return "\n".join([*lines, self._by_class(predicted)] if self.classes else lines)

    def _by_class(self, predicted: NDArray[Any]) -> str:
        n, names = len(self.classes), [value_text(label) for label in self.classes]
        is_right = predicted == self.truth
        right = np.bincount(self.truth, is_right if self.weights is None else is_right * self.weights, n)
        actual, answered = (np.bincount(codes, self.weights, n) for codes in (self.truth, predicted))
        rows = [[_share(right[c], answered[c]), _share(right[c], actual[c])] for c in range(n)]
        if n > _WIDEST_MATRIX:
            heading, cells = ["class", "rows"], actual[:, None]
        else:
            heading = ["true \\ predicted", *names]
            cells = np.bincount(self.truth * n + predicted, self.weights, n * n).reshape(n, n)
        body = [[names[c], *map(_amount, cells[c]), *rows[c]] for c in range(n)]
        return aligned([[*heading, "precision", "recall"], *body])

    def _sum(self, values: NDArray[Any]) -> float:
        return float(values.sum() if self.weights is None else values @ self.weights)


def labelled_rows(table: Table, problem: Problem, weight: str | None) -> tuple[Table, Answers]:
    """The rows of a test table that have a target, and their answers. A class new to the tree counts too."""
    target = problem.dataset.target
    position = table.position(target.name)
    known = ~table.values(position).missing()
    if not known.any():
        raise DataError(f"No row has a value in {target.name!r}.")
    table = table if known.all() else table.take(known)
    weights = as_weights(table.values(table.position(weight))) if weight and _has(table, weight) else None
    if weights is not None and not weights.any():
        raise DataError("Every row has a weight of zero.")
    if target.kind == "numeric":
        return table, Answers(encode_target(table.select(position), target), weights, ())
    coded = table.values(position).coded().without_unused()
    codes = np.array([target.matcher.find(label) for label in coded.categories])
    new = np.flatnonzero(codes == NO_MATCH)
    codes[new] = len(target.categories) + np.arange(len(new))
    return table, Answers(
        codes[coded.codes], weights, (*target.categories, *(coded.categories[i] for i in new))
    )


def cross_validate(
    problem: Problem, recipe: Recipe, folds: Folds, n_jobs: int | None
) -> tuple[Answers, NDArray[Any]]:
    """The held-out rows of each fold in turn, and what the tree that was grown without them predicts."""
    truth, weights, predicted = [], [], []
    with counting("Cross-validating", len(folds)) as advance:
        for train, test in map(folds.split, range(len(folds))):
            tree = problem.fit(recipe, train, n_jobs=n_jobs)
            predicted.append(problem.predict(tree, problem.dataset.table.take(test.rows), n_jobs))
            truth.append(problem.dataset.y[test.rows])
            weights.append(np.ones(len(test)) if test.weights is None else test.weights)
            advance()
    return Answers(np.concatenate(truth), np.concatenate(weights), problem.classes), np.concatenate(predicted)


def _has(table: Table, name: str) -> bool:
    return name.strip().casefold() in (own.casefold() for own in table.names)


def _amount(weight: float) -> str:
    return f"{weight:,.2f}".removesuffix(".00") if weight >= 0.1 or not weight else f"{weight:.2g}"


def _share(part: float, whole: float) -> str:
    return f"{part / whole:.3f}" if whole else "-"
