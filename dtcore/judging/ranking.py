"""Rows grouped by their score. The AUC, the gains and the calibration all follow from that."""

import math
from typing import NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats, sum_by
from dtcore.judging.intervals import effective_size, rate_interval, ratio

MOST_SCORES = 2**20
"""Past this many distinct scores, their last bits are dropped, so that memory does not grow with the rows."""
BITS_AT_A_TIME = 4

FEW_SCORES, N_BINS = 20, 10
"""Up to the first number of scores are each a point of the calibration. More are put into bins."""


class Gains(NamedTuple):
    """What is found by taking rows from the highest score down. Each array has a point for each score."""

    taken: Floats
    """The share of all the rows."""
    found: Floats
    """Their share of the class, or of the target's total."""
    rate: Floats
    """The class's rate among them, or their mean."""


class Calibration(NamedTuple):
    """Rows in bins of about equal weight, from the lowest scores up. Equal scores are never divided."""

    predicted: Floats
    observed: Floats
    weight: Floats
    low: Floats
    """With `high`, the 95% interval of an observed rate. NaN for a mean."""
    high: Floats


@attrs.frozen(eq=False)
class Ranking:
    """For one class, whose probability is the score, or for one numeric target, whose prediction is."""

    scores: Floats
    """Distinct, and rising."""
    sums: Floats
    """[3, score]: the rows' weights, their squared weights, and their weighted outcomes."""
    dropped_bits: int

    @classmethod
    def of(cls, scores: Floats, sums: Floats, dropped_bits: int = 0) -> "Ranking":
        """From scores in any order, which may repeat."""
        while True:
            rounded = ((scores + 0.0).view(np.int64) >> dropped_bits << dropped_bits).view(np.float64)
            scores, places = np.unique(rounded, return_inverse=True)
            sums = np.array([sum_by(places, own, len(scores)) for own in sums])
            if len(scores) <= MOST_SCORES:
                return cls(scores, sums, dropped_bits)
            dropped_bits += BITS_AT_A_TIME

    def __add__(self, other: "Ranking") -> "Ranking":
        scores, sums = np.append(self.scores, other.scores), np.hstack([self.sums, other.sums])
        return Ranking.of(scores, sums, max(self.dropped_bits, other.dropped_bits))

    def auc(self) -> float:
        """The chance that a row of the class scores above a row of another. A tie counts a half."""
        weight, _, within = self.sums
        outside = np.maximum(weight - within, 0)
        if not (within.any() and outside.any()):
            return math.nan
        return float((within / within.sum()) @ ((outside.cumsum() - outside / 2) / outside.sum()))

    def gains(self) -> Gains:
        weight, _, outcome = self.sums[:, ::-1].cumsum(axis=1)
        return Gains(weight / weight[-1], ratio(outcome, outcome[-1]), outcome / weight)

    def calibration(self, *, of_rates: bool) -> Calibration:
        bins, weight = np.arange(len(self.scores)), self.sums[0]
        if len(bins) > FEW_SCORES:
            middles = (weight.cumsum() - weight / 2) / weight.sum()
            bins = np.unique(np.minimum(middles * N_BINS, N_BINS - 1).astype(np.intp), return_inverse=True)[1]
        total, squares, outcome, predicted = (sum_by(bins, own) for own in (*self.sums, self.scores * weight))
        observed, unknown = outcome / total, np.full(len(total), np.nan)
        interval = rate_interval(observed, effective_size(total, squares)) if of_rates else (unknown, unknown)
        return Calibration(predicted / total, observed, total, *interval)
