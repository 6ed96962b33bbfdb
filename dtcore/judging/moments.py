"""Weighted means and variances by group, which add up over chunks of rows without losing digits."""

from typing import NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints, frozen
from dtcore.judging.intervals import ratio
from dtcore.kernels.jit import kernel


@attrs.frozen(eq=False)
class Moments:
    weight: Floats
    """[group]"""
    mean: Floats
    """[group]; 0 where it has no rows."""
    scatter: Floats
    """[group]: the weighted sum of squared distances from its mean."""

    @classmethod
    def of(cls, values: Floats, weights: Floats | None, groups: Ints, n_groups: int) -> "Moments":
        return measure(values, weights, groups, np.zeros(n_groups)).moments

    @property
    def variance(self) -> Floats:
        return ratio(self.scatter, self.weight)

    def pooled(self) -> "Moments":
        """All the groups as one."""
        between = Moments.of(self.mean, self.weight, np.zeros(len(self.mean), np.intp), 1)
        return attrs.evolve(between, scatter=between.scatter + self.scatter.sum())

    def __add__(self, other: "Moments") -> "Moments":
        """By the formula of Chan, Golub and LeVeque."""
        weight, gap = self.weight + other.weight, other.mean - self.mean
        part = other.weight / np.where(weight > 0, weight, 1.0)
        scatter = self.scatter + other.scatter + gap * gap * (self.weight * part)
        return Moments(weight, self.mean + gap * part, scatter)


class Measured(NamedTuple):
    moments: Moments
    absolute_error: float
    """The weighted sum of the distances between each value and its group's prediction."""
    least: float
    """The lowest value that has a weight."""


def measure(values: Floats, weights: Floats | None, groups: Ints, predicted: Floats) -> Measured:
    """Sum up `values[row]` by `groups[row]`, each of which has an entry in `predicted[group]`."""
    sums, given = (
        np.zeros((len(predicted), 4)),
        (values, np.empty(0) if weights is None else weights, predicted),
    )
    # One type for each argument, so that it is compiled once.
    values, weights, predicted = (frozen(np.ascontiguousarray(own, np.float64)) for own in given)
    error, least = _add_up(values, weights, frozen(np.ascontiguousarray(groups, np.int64)), predicted, sums)
    weight, origin, distances, squares = sums.T
    shift = distances / np.where(weight > 0, weight, 1.0)
    return Measured(Moments(weight, origin + shift, np.maximum(squares - shift * distances, 0)), error, least)


@kernel
def _add_up(
    values: Floats, weights: Floats, groups: Ints, predicted: Floats, sums: Floats
) -> tuple[float, float]:
    """sums[group] gets its weight, its first value, and the sums of the distances from that and of their squares.

    Measured from a member of its own, a group far from 0 loses no digits, and one of equal values has no scatter.
    """
    error, least = 0.0, np.inf
    for row in range(len(values)):
        group, value, weight = groups[row], values[row], weights[row] if len(weights) else 1.0
        if weight > 0:
            if sums[group, 0] == 0:
                sums[group, 1] = value
            distance = value - sums[group, 1]
            sums[group, 0] += weight
            sums[group, 2] += weight * distance
            sums[group, 3] += weight * distance * distance
            error += weight * abs(value - predicted[group])
            least = min(least, value)
    return error, least
