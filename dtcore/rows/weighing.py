"""The weights that the builder gives the rows of a sample."""

from dtcore.data import Sample
from dtcore.kernels.weights import round_weights
from dtcore.targets import Target


def weighted(sample: Sample, target: Target, total: float | None = None) -> Sample:
    """The sample as the builder weighs it: with class weights and costs, and rounded so that sums are exact.

    `total` is the weight of all the rows that it will be summed with, if it is only a block of them.
    """
    rows, weights = sample.rows, sample.weights
    if len(rows) and not rows.max() < len(target.labels):
        raise ValueError("a sample has rows that the data set lacks")
    if target.label_weights is not None:
        weights = target.label_weights[target.labels[rows]] * (1.0 if weights is None else weights)
        rows, weights = rows[weights > 0], weights[weights > 0]
    if weights is not None:
        weights = weights.copy()
        round_weights(weights, total or float(weights.sum()))
    return Sample(rows, weights)
