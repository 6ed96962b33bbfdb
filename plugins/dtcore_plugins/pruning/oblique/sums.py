"""Each node's weighted sum of columns, with short weights in the columns' own units."""

import math
from typing import NamedTuple

import numpy as np

from dtcore.plugin import Bools, Floats, Ints
from dtcore.plugin.compiled import kernel, step
from dtcore_plugins.pruning.oblique.directions import Fitting, dot, find_direction
from dtcore_plugins.pruning.oblique.rows import NodeRows

ROUGHEST = 0.05
"""Rounding a weight moves the sum by at most this part of its spread, or 1 / sqrt(rows) if that is less."""
SPREADS = 1e-100, 1e100
"""A column with a standard deviation outside these, as one with an infinity has, is left out."""


class Sums(NamedTuple):
    weights: Floats
    """`[node, column]`"""
    leading: Ints
    """`[node]`: the column that was chosen first, whose weight is 1; -1 if there is no sum."""
    values: Floats
    """`[row]`: its node's sum; NaN if it has none."""


@kernel
def find_sums(
    rows: NodeRows,
    allowed: Bools,
    fit: Fitting,
    room: Floats,
    spreads: Floats,
    columns: Ints,
    slopes: Floats,
    sums: Sums,
) -> None:
    """Fill `sums` from the columns in `allowed[node, column]`. The arguments between them are scratch."""
    for node in range(len(allowed)):
        start, stop = rows.first[node], rows.first[node + 1]
        weights, values = rows.weights[start:stop], sums.values[start:stop]
        z = room[: len(spreads) * len(weights)].reshape((len(spreads), len(weights)))
        for column in range(len(z)):
            spreads[column] = _standardise(rows.cells[column, start:stop], weights, z[column])
            if not (allowed[node, column] and SPREADS[0] < spreads[column] < SPREADS[1]):
                z[column] = 0.0
        n_terms = find_direction(z, weights, _covary(rows, start, z, fit), fit, columns, slopes)
        if n_terms < 2 or not slopes[0]:
            continue
        spread = math.sqrt(dot(fit.explained[0, :n_terms], fit.explained[0]))
        unit, slack = slopes[0] / spreads[columns[0]], spread * min(ROUGHEST, weights.sum() ** -0.5)
        for term in range(n_terms):
            column = columns[term]
            per_slope = 1 / (spreads[column] * unit)
            sums.weights[node, column] = (
                shortest(slopes[term] * per_slope, slack * abs(per_slope)) if term else 1.0
            )
        sums.leading[node], values[:] = columns[0], 0.0
        for column in columns[:n_terms]:
            weight, cells = sums.weights[node, column], rows.cells[column, start:stop]
            for row in range(len(values) if weight else 0):
                values[row] += weight * cells[row]


@step
def shortest(number: float, slack: float) -> float:
    """The number with the fewest digits that is within `slack` of this one."""
    if abs(number) <= slack:
        return 0.0
    coarsest = math.floor(math.log10(abs(number)))
    for exponent in range(coarsest, coarsest - 15, -1):
        power = 10.0 ** float(abs(exponent))
        rounded = np.rint(number * power) / power if exponent < 0 else np.rint(number / power) * power
        if abs(rounded - number) <= slack:
            return float(rounded)
    return number


@step
def _standardise(x: Floats, weights: Floats, z: Floats) -> float:
    """Fill `z`, with 0 for a missing value, and give the standard deviation."""
    origin, whole, mean = np.nan, 0.0, 0.0
    for row in range(len(x)):  # measured from a value, so that equal ones leave exactly 0
        if x[row] == x[row]:
            origin = origin if whole else x[row]
            whole, mean = whole + weights[row], mean + weights[row] * (x[row] - origin)
    mean, squares = mean / whole if whole else 0.0, 0.0
    for row in range(len(x)):
        z[row] = x[row] - origin - mean if x[row] == x[row] else 0.0
        squares += weights[row] * z[row] * z[row]
    spread = math.sqrt(squares / weights.sum())
    inverse = 1 / spread if spread else 0.0
    for row in range(len(x)):
        z[row] *= inverse
    return spread


@step
def _covary(rows: NodeRows, start: int, z: Floats, fit: Fitting) -> int:
    """Fill `fit.covariances`, and count the responses."""
    stop, covariances, of_class = start + z.shape[1], fit.covariances, fit.scores
    weights, labels, weighted = rows.weights[start:stop], rows.labels[start:stop], fit.weighted[: z.shape[1]]
    whole, n_present = weights.sum(), 0
    for quantity in range(len(rows.numbers)):
        for row in range(len(weights)):
            weighted[row] = weights[row] * rows.numbers[quantity, start + row] / whole
        for column in range(len(z)):
            covariances[quantity, column] = dot(weighted, z[column])
    if len(rows.numbers):
        return len(rows.numbers)
    covariances[:], of_class[:] = 0.0, 0.0
    for row in range(len(weights)):
        of_class[labels[row]] += weights[row]
        for column in range(len(z)):
            covariances[labels[row], column] += weights[row] * z[column, row]
    n_classes = 0
    for weight in of_class:
        n_classes += weight > 0
    is_pair = n_classes == 2  # one indicator then says all
    for label in range(len(of_class)):
        if of_class[label] and not (is_pair and n_present):
            unit = math.sqrt(of_class[label] * (whole - is_pair * of_class[label]))
            for column in range(len(z)):
                covariances[n_present, column] = covariances[label, column] / unit
            n_present += 1
    return n_present
