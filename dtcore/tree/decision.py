"""From probabilities to a class."""

import numpy as np

from dtcore.arrays import Floats, Ints
from dtcore.kernels.choose import first_best_in_rows

CLASS_LEAD = 1e-6
"""As in C4.5, a later class must lead by more than this, so that rounding never picks the class."""


def class_scores(probabilities: Floats, costs: Floats | None) -> Floats:
    """[n, class]: the probabilities, or minus each answer's expected cost over the largest cost."""
    if costs is None:
        return probabilities
    return probabilities @ (costs / -(np.abs(costs).max() or 1.0))


def decide(probabilities: Floats, costs: Floats | None = None) -> Ints:
    """The class for each row of probabilities[n, class], given costs[true class, predicted class] or None.

    Classes are taken in order, and one takes over only if it beats the best so far by CLASS_LEAD.
    """
    scores = np.asarray(class_scores(probabilities, costs), np.float64)
    return first_best_in_rows(scores, np.full(len(scores), CLASS_LEAD), 0.0)[0]
