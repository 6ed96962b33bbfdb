"""A least-squares model at each node, whose terms are chosen one by one."""

from typing import NamedTuple

import numpy as np

from dtcore.plugin import Floats, Ints
from dtcore.plugin.compiled import kernel, loose_step, step

COLLINEAR = 1e-7
"""A term is passed over once the chosen ones explain all but this part of its variance."""

CLEARLY = 1e-10
"""A term must explain this part of the target's variance more than its rival, so that rounding settles no tie."""

RIDGE = 7.0
"""In rows, for a model that explains nothing. It falls with the share that is left unexplained."""

PATIENCE = 2
"""Terms that are tried past the best model so far, since two may help where neither does alone."""

CHOSEN = -1.0
"""Stands for the variance that is left of a term, once it is in the model."""


class Models(NamedTuple):
    """At each node: the target's mean, plus `slopes` times each term's distance from its centre."""

    slopes: Floats
    """`[node, term]`"""
    centres: Floats
    """`[node, term + 1]`: the mean of the known values, or NaN if there are none. The target comes last."""
    lows: Floats
    highs: Floats
    errors: Floats
    """`[node]`: the weighted sum of the absolute residuals."""


class Scratch(NamedTuple):
    block: Floats
    """`[term + 1, row]`: distances from the centres times `roots`, so that a dot product is a covariance."""
    roots: Floats
    """`[row]`: the square root of its share of the node."""
    sums: Floats
    """`[3, term]`: its variance, and what the model leaves of that and of its covariance with the target."""
    factors: Floats
    """`[turn, term + 1]`: the Cholesky factor of the covariances, with a row for each chosen term."""
    chosen: Ints
    """`[turn]`"""


@kernel
def fit_nodes(
    nodes: Ints, first: Ints, stop: Ints, table: Floats, weights: Floats, scratch: Scratch, models: Models
) -> None:
    """`table[term + 1, part]` has the target last. The slopes and errors start as 0."""
    block, factors, chosen = scratch.block, scratch.factors, scratch.chosen
    for node in nodes:
        own, weight = weights[first[node] : stop[node]], 0.0
        roots, slopes, residuals = scratch.roots[: len(own)], models.slopes[node], block[-1, : len(own)]
        for row in range(len(own)):
            weight += own[row]
        for row in range(len(own)):
            roots[row] = np.sqrt(own[row] / weight)
        for term in range(len(table)):
            summary = _centre(table[term, first[node] : stop[node]], roots, block[term])
            models.centres[node, term], models.lows[node, term], models.highs[node, term] = summary
        n_kept, unexplained = 0, 0.0
        for is_first in (
            True,
            False,
        ):  # the first round finds independent terms, and how strong a ridge they need
            n_kept, unexplained = _select(len(own), weight, RIDGE * unexplained / weight, is_first, scratch)
        for turn in range(n_kept - 1, -1, -1):
            rest, values = factors[turn, -1], block[chosen[turn]]
            for later in range(turn + 1, n_kept):
                rest -= factors[turn, chosen[later]] * slopes[chosen[later]]
            slope = slopes[chosen[turn]] = rest / factors[turn, chosen[turn]]
            for row in range(len(own)):
                residuals[row] -= slope * values[row]
        for row in range(len(own)):
            models.errors[node] += abs(residuals[row]) * roots[row] * weight


@step
def _centre(values: Floats, roots: Floats, centred: Floats) -> tuple[float, float, float]:
    """The mean, low and high of the known values. A missing one counts as the mean."""
    low, high, total, weight = np.inf, -np.inf, 0.0, 0.0
    for row in range(len(values)):
        if values[row] == values[row]:
            low, high, share = min(low, values[row]), max(high, values[row]), roots[row] * roots[row]
            total, weight = total + share * values[row], weight + share
    mean = min(max(total / weight, low), high) if weight else np.nan  # so that equal values leave exactly 0
    for row in range(len(values)):
        centred[row] = (values[row] - mean) * roots[row] if values[row] == values[row] else 0.0
    return mean, low, high


@step
def _select(size: int, weight: float, ridge: float, is_first: bool, scratch: Scratch) -> tuple[int, float]:
    """Add the term that explains most, again and again. Gives how many to keep, and the share that they leave.

    The best number is that of generalised cross-validation: the least variance / (1 - parameters / weight) ** 2.
    """
    block, factors, y = scratch.block, scratch.factors, scratch.block[-1, :size]
    variance, left, shared = scratch.sums[0], scratch.sums[1], scratch.sums[2]
    for term in range(len(left)):
        values = block[term, : size if is_first or left[term] == CHOSEN else 0]
        variance[term] = left[term] = _dot(values, values) * (1 + ridge)
        shared[term] = _dot(values, y)
    whole = _dot(y, y)
    n_kept, error, least = 0, whole, whole
    for turn in range(len(factors)):
        best, gain = -1, 0.0
        for term in range(len(left)):
            if (
                left[term] > COLLINEAR * variance[term]
                and shared[term] * (shared[term] / left[term]) > gain + CLEARLY * whole
            ):
                best, gain = term, shared[term] * (shared[term] / left[term])
        if best < 0 or turn >= n_kept + PATIENCE or weight < turn + 3 - CLEARLY:
            break
        pivot, error = np.sqrt(left[best]), max(error - gain, 0.0)
        scratch.chosen[turn], factors[turn, -1] = best, shared[best] / pivot
        for term in range(len(left)):
            covariance = _dot(block[term, :size], block[best, :size]) if left[term] > 0 else 0.0
            for earlier in range(turn):
                covariance -= factors[earlier, term] * factors[earlier, best]
            factors[turn, term] = covariance / pivot
            left[term] = max(left[term] - factors[turn, term] ** 2, min(left[term], 0.0))
            shared[term] -= factors[turn, term] * factors[turn, -1]
        factors[turn, best], left[best] = pivot, CHOSEN
        expected = error * ((weight - 1) / (weight - turn - 2)) ** 2
        if expected < least - CLEARLY * whole:
            n_kept, least = turn + 1, expected
    return n_kept, least / whole if whole else 0.0


@loose_step
def _dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for at in range(len(one)):
        total += one[at] * other[at]
    return total
