"""A model's overall figures, as sums that add up over chunks of rows and over folds."""

import math
from collections import Counter
from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints, sum_by
from dtcore.judging.answers import Answers
from dtcore.judging.intervals import ratio
from dtcore.judging.moments import Moments, measure
from dtcore.judging.ranking import Ranking
from dtcore.tree import Model

LEAST_PROBABILITY = float(np.finfo(np.float64).eps)
"""As in scikit-learn, so that a class which was ruled out costs 36 and not infinity."""

Figures = dict[str, float]


class Predictions(NamedTuple):
    """Rows that end at one node have one prediction, or *case*, which is then scored only once."""

    case: Ints
    """[row]"""
    values: Floats
    """[case, class or target]"""
    labels: Ints
    """[case]: the class that it predicts."""


@attrs.frozen(eq=False)
class ClassScores:
    """Classes go by their labels, since folds' models and chunks of rows may each lack some."""

    confusion: Counter[tuple[Any, Any]]
    """The weight of each pair of a true class and a predicted one."""
    rankings: dict[Any, Ranking]
    """For each class of the model."""
    log_loss: float
    ruled_out: float
    """The weight of the rows whose class was given a probability of 0."""

    @classmethod
    def of(cls, predicted: Predictions, answers: Answers) -> "ClassScores":
        (n_cases, n_known), classes = predicted.values.shape, answers.classes
        # The classes that the model never saw share a last column.
        cells = predicted.case * (n_known + 1) + np.minimum(answers.truth, n_known)
        counts = sum_by(cells, answers.weights, n_cases * (n_known + 1)).reshape(n_cases, -1)
        weight = counts.sum(axis=1)
        squares = weight if answers.weights is None else sum_by(predicted.case, answers.squares, n_cases)
        seen = np.flatnonzero(weight)
        counts, weight, squares, values = counts[seen], weight[seen], squares[seen], predicted.values[seen]
        rankings = {
            label: Ranking.of(values[:, at], np.array([weight, squares, counts[:, at]]))
            for at, label in enumerate(classes[:n_known])
        }

        case, truth = counts.nonzero()
        amounts, answered = counts[case, truth], predicted.labels[seen[case]]
        is_known = truth < n_known
        given = values[case, truth * is_known] * is_known
        log_loss = -float(amounts @ np.log(given.clip(LEAST_PROBABILITY, 1)))
        confusion = _pairs(truth[is_known], answered[is_known], amounts[is_known], classes)
        if not is_known.all():
            new = np.flatnonzero(answers.truth >= n_known)
            weights = None if answers.weights is None else answers.weights[new]
            confusion += _pairs(answers.truth[new], predicted.labels[predicted.case[new]], weights, classes)
        return cls(confusion, rankings, log_loss, float(amounts[given <= 0].sum()))

    def __add__(self, other: "ClassScores") -> "ClassScores":
        rankings = self.rankings | other.rankings
        for label in self.rankings.keys() & other.rankings.keys():
            rankings[label] = self.rankings[label] + other.rankings[label]
        losses = self.log_loss + other.log_loss, self.ruled_out + other.ruled_out
        return ClassScores(self.confusion + other.confusion, rankings, *losses)

    @property
    def weight(self) -> float:
        return math.fsum(self.confusion.values())

    @property
    def wrong(self) -> float:
        return math.fsum(weight for (true, predicted), weight in self.confusion.items() if true != predicted)

    def by_class(self, *, predicted: bool = False) -> dict[Any, float]:
        """The weight of each class that some row has, or that some row was predicted to have."""
        totals: dict[Any, float] = {}
        for pair, weight in self.confusion.items():
            totals[pair[predicted]] = totals.get(pair[predicted], 0.0) + weight
        return totals

    def auc(self) -> float:
        """Of each class that the rows have against the rest, averaged. A class that the model lacks has 0.5."""
        present = self.by_class()
        if len(present) < 2:
            return math.nan
        each = [ranking.auc() for label, ranking in self.rankings.items() if label in present]
        if len(present) == len(each) == len(self.rankings) == 2:
            return each[1]  # the earlier class has the same, but for ties that rounding makes
        return (math.fsum(each) + 0.5 * (len(present) - len(each))) / len(present)

    def cost(self, model: Model) -> float | None:
        """In all, by a model's costs. As where those name none, getting a class that it lacks wrong costs 1."""
        if (costs := model.costs) is None:
            return None
        at, pairs = {label: position for position, label in enumerate(model.classes)}, self.confusion.items()
        return math.fsum(
            own * (costs[at[true], at[said]] if true in at else 1) for (true, said), own in pairs
        )

    def figures(self, model: Model) -> Figures:
        weight, cost = self.weight, self.cost(model)
        found = {"error": self.wrong / weight, "auc": self.auc(), "log_loss": self.log_loss / weight + 0.0}
        return found if cost is None else found | {"cost": cost / weight}


def _pairs(truth: Ints, answered: Ints, weights: Floats | None, classes: tuple[Any, ...]) -> Counter[Any]:
    keys, places = np.unique(truth * len(classes) + answered, return_inverse=True)
    totals = zip(keys.tolist(), sum_by(places, weights).tolist(), strict=True)
    return Counter({(classes[key // len(classes)], classes[key % len(classes)]): own for key, own in totals})


@attrs.frozen(eq=False)
class NumberScores:
    """The members after the first have an entry for each target, of the rows that have a value for it."""

    weight: float
    rankings: dict[Any, Ranking]
    """By the target's name."""
    squared_error: Floats
    absolute_error: Floats
    truth: tuple[Moments, ...]
    least: Floats
    """Its lowest value. A ratio or a share of the total means nothing where that is negative."""

    @classmethod
    def of(cls, predicted: Predictions, answers: Answers, names: tuple[str, ...]) -> "NumberScores":
        case, rankings, totals, moments = predicted.case, {}, [], []
        squares, total = answers.squares, len(answers) if answers.weights is None else answers.weights.sum()
        for name, truth, values in zip(names, answers.truth, predicted.values.T, strict=True):
            by_case, absolute_error, least = measure(truth, answers.weights, squares, case, values)
            weight, seen = by_case.weight, np.flatnonzero(by_case.weight)
            sums = np.array([weight, by_case.squares, weight * by_case.mean])
            rankings[name] = Ranking.of(values[seen], sums[:, seen])
            squared_error = by_case.scatter.sum() + weight[seen] @ (by_case.mean - values)[seen] ** 2
            totals.append((squared_error, absolute_error, least))
            moments.append(by_case.pooled())
        squared, absolute, lowest = np.array(totals).T
        return cls(float(total), rankings, squared, absolute, tuple(moments), lowest)

    def __add__(self, other: "NumberScores") -> "NumberScores":
        return NumberScores(
            self.weight + other.weight,
            {name: ranking + other.rankings[name] for name, ranking in self.rankings.items()},
            self.squared_error + other.squared_error,
            self.absolute_error + other.absolute_error,
            tuple(mine + theirs for mine, theirs in zip(self.truth, other.truth, strict=True)),
            np.minimum(self.least, other.least),
        )

    def figures(self, model: Model) -> Figures:
        """With several targets, each figure is named like `rmse(width)`."""
        found: Figures = {}
        for at, name in enumerate(self.rankings):
            own = {
                "rmse": math.sqrt(ratio(self.squared_error[at], self.truth[at].weight).item()),
                "mae": ratio(self.absolute_error[at], self.truth[at].weight).item(),
                "r2": 1 - ratio(self.squared_error[at], self.truth[at].scatter).item(),
            }
            found |= {key if len(self.truth) == 1 else f"{key}({name})": value for key, value in own.items()}
        return found


Scores = ClassScores | NumberScores
