"""Weighted means and variances by group, which add up over chunks of rows without losing digits."""

from typing import Any, NamedTuple

import attrs
import numpy as np

from dtcore.arrays import Floats, Ints, frozen
from dtcore.judging.intervals import ratio
from dtcore.kernels.jit import kernel


@attrs.frozen(eq=False)
class Moments:
    """Of the values that are known."""

    weight: Floats
    """[group]"""
    squares: Floats
    """[group]: the sum of the squared weights."""
    mean: Floats
    """[group]; 0 where it has no rows."""
    scatter: Floats
    """[group]: the weighted sum of squared distances from its mean."""

    @property
    def variance(self) -> Floats:
        return ratio(self.scatter, self.weight)

    def pooled(self) -> "Moments":
        """All the groups as one."""
        between = measure(
            self.mean, self.weight, self.squares, np.zeros(len(self.mean), np.intp), np.zeros(1)
        )
        return attrs.evolve(between.moments, scatter=between.moments.scatter + self.scatter.sum())

    def __add__(self, other: "Moments") -> "Moments":
        """By the formula of Chan, Golub and LeVeque."""
        weight, gap = self.weight + other.weight, other.mean - self.mean
        part = other.weight / np.where(weight > 0, weight, 1.0)
        scatter = self.scatter + other.scatter + gap * gap * (self.weight * part)
        return Moments(weight, self.squares + other.squares, self.mean + gap * part, scatter)


class Measured(NamedTuple):
    moments: Moments
    absolute_error: float
    """The weighted sum of the distances between each value and its group's prediction."""
    least: float
    """The lowest value that has a weight."""


def measure(
    values: Floats, weights: Floats | None, squares: Floats | None, groups: Ints, predicted: Floats
) -> Measured:
    """Sum up `values[row]` by `groups[row]`, each of which has an entry in `predicted[group]`. NaN is passed over.

    `squares[row]` are the squared weights. Both are None if all are 1.
    """
    sums = np.zeros((len(predicted), 5))
    error, least = _add_up(
        _plain(values), _plain(weights), _plain(squares), _plain(groups, np.int64), _plain(predicted), sums
    )
    weight, origin, first_powers, second_powers, squared_weight = sums.T
    shift = first_powers / np.where(weight > 0, weight, 1.0)
    scatter = np.maximum(second_powers - shift * first_powers, 0)
    return Measured(
        Moments(weight, weight if squares is None else squared_weight, origin + shift, scatter), error, least
    )


def _plain(array: Any, dtype: type = np.float64) -> Any:
    """One type for each argument of the kernel, so that it is compiled once."""
    return frozen(np.ascontiguousarray(() if array is None else array, dtype))


@kernel
def _add_up(
    values: Floats, weights: Floats, squares: Floats, groups: Ints, predicted: Floats, sums: Floats
) -> tuple[float, float]:
    """sums[group] gets its weight, its first value, two powers of the distances from that, and its squared weights.

    Measured from a member of its own, a group far from 0 loses no digits, and one of equal values has no scatter.
    """
    error, least = 0.0, np.inf
    for row in range(len(values)):
        group, value, weight = groups[row], values[row], weights[row] if len(weights) else 1.0
        if weight > 0 and value == value:
            if sums[group, 0] == 0:
                sums[group, 1] = value
            distance = value - sums[group, 1]
            sums[group, 0] += weight
            sums[group, 2] += weight * distance
            sums[group, 3] += weight * distance * distance
            if len(squares):
                sums[group, 4] += squares[row]
            error += weight * abs(value - predicted[group])
            least = min(least, value)
    return error, least
