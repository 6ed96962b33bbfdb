"""A class for each row."""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Bools, Floats, Ints
from dtcore.data import Dataset
from dtcore.targets.target import WEIGHT_TOLERANCE, Recount, Summary, Target
from dtcore.targets.weighting import ClassWeighting
from dtcore.tree import decide

LEAST_SCALE = 1e-4
"""Scores of classes carry rounding of about 1e-15 however pure the node is, and ties must absorb it."""

_PLAIN = ClassWeighting()


class Classes(Target):
    """The loss is the weight that is misclassified, with class weights and costs."""

    def __init__(self, dataset: Dataset, weighting: ClassWeighting = _PLAIN) -> None:
        super().__init__(dataset, np.empty((0, len(dataset))), dataset.y, len(dataset.target.categories))
        self.priors, self.label_weights, self.costs = weighting

    def of(self, dataset: Dataset) -> Self:
        return type(self)(dataset, ClassWeighting(self.priors, self.label_weights, self.costs))

    def estimate(self, rows: Recount) -> Floats:
        counts = rows.counts if self.costs is None else rows.counts / self._mean_costs(self.costs)
        weight = counts.sum(axis=1, keepdims=True)
        return counts / np.where(weight > 0, weight, 1.0)

    def loss(self, values: Floats, rows: Recount) -> Floats:
        answers = self.decide(values)
        if self.costs is None:
            return rows.weight - rows.counts[np.arange(len(answers)), answers]  # type: ignore[no-any-return]
        # The counts already hold each class's mean cost. What remains is which wrong answer is dearer.
        regret = (self.costs - self.costs.diagonal()[:, None]).T / self._mean_costs(self.costs)
        return np.vecdot(rows.counts, regret[answers])  # type: ignore[no-any-return]

    def decide(self, values: Floats) -> NDArray[Any]:
        return decide(values, self.costs)

    def is_mixed(self, nodes: Summary) -> Bools:
        return nodes.minority >= WEIGHT_TOLERANCE

    def variance(self, nodes: Summary) -> Floats:
        """Gini impurity, which is the variance of the classes' indicators."""
        return 1 - np.vecdot(nodes.counts, nodes.counts) / nodes.weight**2  # type: ignore[no-any-return]

    def scale(self, nodes: Summary) -> Floats:
        return np.maximum(self.variance(nodes), LEAST_SCALE)

    def unit(self, scale: Floats) -> float:
        return 1.0

    def freedom(self, counts: Floats) -> Ints:
        return np.maximum(np.count_nonzero(counts, axis=1) - 1, 1)  # type: ignore[no-any-return]

    @staticmethod
    def _mean_costs(costs: Floats) -> Floats:
        """[class]: how much more a wrong answer costs than the right one, on average."""
        regret = (costs - costs.diagonal()[:, None]).sum(axis=1)
        return regret / (len(costs) - 1) if len(costs) > 1 else np.ones(1)


class Labels(Classes):
    """Stands for classes that a component gives the rows of one batch, to search for tests that agree with them."""

    def __init__(self, dataset: Dataset, n_labels: int) -> None:
        self.dataset, self.n_labels, self.quantities = dataset, n_labels, np.empty((0, len(dataset)))
