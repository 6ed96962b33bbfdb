"""The significance tests of a comparison."""

import math
from typing import Any

import numpy as np

from dtcore.arrays import Floats
from dtcore.errors import import_extra

TIE_DIGITS = 12
"""Means that agree to this many digits differ only in the order of their sums, so they tie."""


def corrected_t_test(differences: Floats, held_out_ratio: float) -> float:
    """Nadeau and Bengio's (2003) two-sided p-value, which allows for the overlap of the training sets.

    `held_out_ratio` is the rows that a fold holds out, over those that it learns from.
    """
    differences = differences[~np.isnan(differences)]
    if len(differences) < 2:
        return math.nan
    mean = differences.mean()
    variance = (1 / len(differences) + held_out_ratio) * differences.var(ddof=1)
    if not variance:
        return 0.0 if mean else 1.0
    return float(2 * _scipy().t.sf(abs(mean) / math.sqrt(variance), len(differences) - 1))


def wilcoxon_test(first: Floats, second: Floats) -> float:
    """The p-value of the signed-ranks test. Ties are split between the sides, as Demšar (2006) advises."""
    known = ~np.isnan(first - second)
    if known.sum() < 2:
        return math.nan
    first, second = first[known], second[known]
    differences = _rounded(first - second, max(np.abs(first).max(), np.abs(second).max()))
    return float(_scipy().wilcoxon(differences, zero_method="zsplit").pvalue) if differences.any() else 1.0


def ranks(losses: Floats) -> Floats:
    """For losses[data set, contestant]: 1 for the lowest in each set. Ties share their ranks."""
    rounded = _rounded(losses, np.abs(losses).max(axis=1, keepdims=True))
    return np.asarray(_scipy().rankdata(rounded, axis=1), np.float64)


def friedman_test(ranked: Floats) -> float:
    """The p-value for all contestants being alike, given ranks[data set, contestant]."""
    if len(ranked) < 2 or ranked.shape[1] < 3:
        return math.nan
    return float(_scipy().friedmanchisquare(*ranked.T).pvalue) if np.ptp(ranked) else 1.0


def holm(p_values: Floats) -> Floats:
    """The p-values, raised by Holm's step-down correction for their number. A NaN stays, and is not counted."""
    order = np.argsort(p_values)[: np.count_nonzero(~np.isnan(p_values))]
    corrected = p_values.copy()
    corrected[order] = np.maximum.accumulate(p_values[order] * np.arange(len(order), 0, -1)).clip(max=1)
    return corrected


def _rounded(values: Floats, scale: Any) -> Floats:
    return np.round(values / np.where(scale > 0, scale, 1.0), TIE_DIGITS)


def _scipy() -> Any:
    return import_extra("scipy.stats", "sklearn")
