"""How a tree's probabilities relate to its counts, which are before class weights."""

from typing import Literal

import numpy as np

from dtcore.arrays import Floats

Adjustment = Literal["reweighted", "smoothed"]

TOLERANCE = 1e-6
"""Above the rounding of sums of weights, and below what a printed percentage shows."""


def find_adjustment(counts: Floats, probabilities: Floats, class_weights: Floats | None) -> Adjustment | None:
    """None if probabilities[node, class] are the classes' shares of counts[node, class].

    They are "reweighted" if the class weights explain them all. Otherwise they are "smoothed", with or
    without class weights. Where the weights were not recorded, they are worked out from the root.
    """
    has_rows = counts.any(axis=1)
    counts, probabilities = counts[has_rows], probabilities[has_rows]
    if _are_shares(probabilities, counts):
        return None
    if class_weights is None:
        if len(counts) == 1:  # some factors explain any one node
            return "smoothed"
        class_weights = probabilities[0] / np.where(counts[0] > 0, counts[0], np.inf)
    factors = class_weights / (class_weights.max() or 1.0)  # so that no product overflows
    return "reweighted" if _are_shares(probabilities, counts * factors) else "smoothed"


def _are_shares(shares: Floats, weights: Floats) -> bool:
    totals = weights.sum(axis=1, keepdims=True)
    return bool((abs(shares * totals - weights) <= TOLERANCE * totals).all())
