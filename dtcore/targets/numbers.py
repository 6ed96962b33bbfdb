"""One number for each row, or several."""

import numpy as np

from dtcore.arrays import Bools, Floats
from dtcore.data import Dataset
from dtcore.targets.target import Recount, Summary, Target


class Numbers(Target):
    """The loss is the squared error, added up over the targets that a row has."""

    def __init__(self, dataset: Dataset, quantities: Floats | None = None) -> None:
        """`quantities[target, row]` may stand in for `dataset.y`."""
        self.has_gaps = bool(dataset.target_names) and bool(np.isnan(dataset.y).any())
        super().__init__(dataset, dataset.y.reshape(len(dataset), -1).T if quantities is None else quantities)
        self.outputs, self.n_predicted = dataset.target_names, len(self.quantities)

    def estimate(self, rows: Recount) -> Floats:
        return rows.means

    def loss(self, values: Floats, rows: Recount) -> Floats:
        errors = rows.variances + (rows.means - values) ** 2
        if self.has_gaps:
            return np.vecdot(rows.known_weights, errors)  # type: ignore[no-any-return]
        return rows.weight * np.add.reduce(errors, axis=1)  # type: ignore[no-any-return]

    def is_mixed(self, nodes: Summary) -> Bools:
        return self.variance(nodes) > 0

    def variance(self, nodes: Summary) -> Floats:
        return nodes.moments[:, 1] if len(self.quantities) == 1 else super().variance(nodes)
