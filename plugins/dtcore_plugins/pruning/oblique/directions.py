"""The weights of a linear test: a ridge regression of the target on columns that are added one by one.

For two classes that is Fisher's discriminant with a shrunk covariance. More classes, or several numbers, are first
made into the one score that the columns predict best (Hastie, Tibshirani and Buja 1994, optimal scoring).
"""

import math
from typing import NamedTuple

import numpy as np

from dtcore.plugin import TIE_TOLERANCE, Floats, Ints
from dtcore.plugin.compiled import loose_step, step

RIDGE_ROWS = 1.0
"""Correlations are shrunk as if this weight of further rows had none."""
LEAST_RIDGE = 1e-4
"""So that nearly equal columns get no huge weights of opposite signs."""
LEAST_GAIN = 0.5
"""In nats. A term that gains less is no better than chance, and ends the search."""
POWER_STEPS = 30


class Fitting(NamedTuple):
    """Room for one node's regression. A response is a class's indicator, or a number."""

    covariances: Floats
    """`[response, column]`, with the columns standardised."""
    left: Floats
    """`[response, column]`: the same, once the terms so far are taken out."""
    variances: Floats
    """`[column]`: what the terms so far leave of it; 0 if it is one of them."""
    factor: Floats
    """`[term, column]`: Cholesky's factor of the columns' shrunk correlations."""
    explained: Floats
    """`[response, term]`: the covariance with each term's own part."""
    scores: Floats
    """`[response]`"""
    weighted: Floats
    """`[row]`"""

    @classmethod
    def room_for(cls, n_responses: int, n_columns: int, n_terms: int, n_rows: int) -> "Fitting":
        covariances, left = np.empty((2, n_responses, n_columns))
        factor, explained = np.empty((n_terms, n_columns)), np.empty((n_responses, n_terms))
        scores, weighted = np.empty(n_responses), np.empty(n_rows)
        return cls(covariances, left, np.empty(n_columns), factor, explained, scores, weighted)


@loose_step
def dot(one: Floats, other: Floats) -> float:
    total = 0.0
    for at in range(len(one)):
        total += one[at] * other[at]
    return total


@step
def find_direction(
    z: Floats, weights: Floats, n_responses: int, fit: Fitting, columns: Ints, slopes: Floats
) -> int:
    """Fill `columns[term]` and `slopes[term]`, and count the terms.

    `z[column, row]` is standardised, or 0 in a column that may not be used. `fit.covariances` are given.
    """
    explained, scores, n_terms = fit.explained, fit.scores[:n_responses], 0
    while True:
        n_terms = _add_terms(z, weights, n_responses, fit, columns)
        if n_responses == 1 or n_terms < 2:
            break
        slopes[:n_terms] = 0.0
        slopes[0] = 1.0
        for _ in range(POWER_STEPS):  # towards the first singular vector of `explained`
            for response in range(n_responses):
                scores[response] = dot(explained[response, :n_terms], slopes)
            length = math.sqrt(dot(scores, scores))
            for term in range(n_terms):
                slopes[term] = dot(scores, explained[:, term]) / length
        for column in range(len(z)):
            fit.covariances[0, column] = dot(scores, fit.covariances[:, column]) / length
        n_responses = 1
    for term in range(n_terms - 1, -1, -1):
        slope = explained[0, term]
        for later in range(term + 1, n_terms):
            slope -= fit.factor[term, columns[later]] * slopes[later]
        slopes[term] = slope / fit.factor[term, columns[term]]
    return n_terms


@step
def _add_terms(z: Floats, weights: Floats, n_responses: int, fit: Fitting, columns: Ints) -> int:
    """Forward selection, as a Cholesky factorisation that pivots on the column which explains most."""
    left, variances, factor, whole, unexplained = fit.left, fit.variances, fit.factor, weights.sum(), 1.0
    variances[:] = 1 + LEAST_RIDGE + RIDGE_ROWS / whole
    for response in range(n_responses):
        for column in range(len(z)):
            left[response, column] = fit.covariances[response, column]
    for term in range(len(columns)):
        best, gain = -1, 0.0
        for column in range(len(z)):
            squares = dot(left[:n_responses, column], left[:, column])
            if variances[column] > 0 and squares > (gain + TIE_TOLERANCE) * variances[column]:
                best, gain = column, squares / variances[column]
        # With several responses, each has a variance of 1 and gains by chance.
        if best < 0 or (term >= 2 and gain * whole / 2 < LEAST_GAIN * n_responses * unexplained):
            return term
        columns[term], unexplained, length = (
            best,
            unexplained - gain / n_responses,
            math.sqrt(variances[best]),
        )
        weighted = fit.weighted[: len(weights)]
        for row in range(len(weights)):
            weighted[row] = weights[row] * z[best, row]
        for column in range(len(z)):
            shared = dot(weighted, z[column]) / whole if variances[column] > 0 else 0.0
            factor[term, column] = (shared - dot(factor[:term, column], factor[:, best])) / length
            variances[column] -= factor[term, column] ** 2
        factor[term, best], variances[best] = length, 0.0
        for response in range(n_responses):
            own = left[response, best] / length
            fit.explained[response, term] = own
            for column in range(len(z)):
                left[response, column] -= own * factor[term, column]
    return len(columns)
