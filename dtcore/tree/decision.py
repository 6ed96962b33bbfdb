"""From probabilities to a class."""

import numpy as np

from dtcore.arrays import Floats, Ints

TIE_TOLERANCE = 1e-6
"""C4.5's: a later class must lead by more than this, so the rounding of sums never picks the class."""


def class_scores(probabilities: Floats, costs: Floats | None) -> Floats:
    """[n, class]: the probabilities, or minus each answer's expected cost over the largest cost."""
    if costs is None:
        return probabilities
    return probabilities @ (costs / -(np.abs(costs).max() or 1.0))


def decide(probabilities: Floats, costs: Floats | None = None) -> Ints:
    """The class for each row of probabilities[n, class], given costs[true class, predicted class] or None.

    Classes are taken in order, and one takes over only if its score clearly exceeds the record.
    """
    scores = class_scores(probabilities, costs)
    chosen = np.zeros(len(scores), np.int64)
    record = scores[:, 0].copy()
    for at in range(1, scores.shape[1]):
        score = scores[:, at]
        leads = score - record > TIE_TOLERANCE
        np.putmask(chosen, leads, at)
        np.putmask(record, leads, score)
    return chosen
