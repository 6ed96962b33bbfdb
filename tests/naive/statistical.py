"""The tests behind CHAID and CTREE, straight from their definitions."""

import itertools
import math

import numpy as np
import pandas as pd
from scipy import stats


def log_p_of_groups(branch, y):
    """ln of the p-value of Pearson's test if y is categorical, and otherwise of the F test."""
    if y.dtype != "category":
        groups = [y.to_numpy()[branch == one] for one in set(branch)]
        return math.log(stats.f_oneway(*groups).pvalue)
    table = stats.contingency.crosstab(branch, y.cat.codes).count
    statistic, _, freedom, _ = stats.chi2_contingency(table, correction=False)
    return stats.chi2.logsf(statistic, freedom) if freedom else 0.0


def log_p_of_independence(x, y):
    """By the linear statistic, its mean and its covariance, as Strasser and Weber (1999) give them."""

    def encoded(cells):
        if cells.dtype != "category":
            return cells.to_numpy(float)[:, None]
        return (
            cells.cat.codes.to_numpy(float)[:, None]
            if cells.cat.ordered
            else pd.get_dummies(cells).to_numpy(float)
        )

    g, h = encoded(x[x.notna()]), encoded(y[x.notna()])
    n, total = len(g), g.sum(axis=0)
    excess = (g.T @ h - np.outer(total, h.mean(axis=0))).ravel()
    spread = np.atleast_2d(np.cov(h.T, bias=True))
    covariance = np.kron((n * g.T @ g - np.outer(total, total)) / (n - 1), spread)
    statistic = excess @ np.linalg.pinv(covariance, 1e-10, hermitian=True) @ excess
    freedom = np.linalg.matrix_rank(covariance, 1e-10 * covariance.max(), hermitian=True)
    return stats.chi2.logsf(statistic, freedom)


def pairs_that_may_merge(groups, is_ordered):
    """Of groups of codes. -1, for missing, floats while it is alone."""
    for one, other in itertools.combinations(groups, 2):
        low, high = sorted([max(one), max(other)])
        if not is_ordered or low == -1 or not any(low < max(group) < high for group in groups):
            yield one, other


def log_p_of_pair(pair, codes, y):
    rows = np.isin(codes, pair[0] + pair[1])
    return log_p_of_groups(np.isin(codes[rows], pair[0]), y[rows])


def merged(x, y, level=0.05):
    """Kass's groups of a categorical column's codes."""
    codes = x.cat.codes.to_numpy()
    groups = [(code,) for code in np.unique(codes).tolist()]
    while len(groups) > 2:
        pair = max(
            pairs_that_may_merge(groups, x.cat.ordered), key=lambda pair: log_p_of_pair(pair, codes, y)
        )
        if log_p_of_pair(pair, codes, y) <= math.log(level):
            break
        groups = [group for group in groups if group not in pair] + [pair[0] + pair[1]]
    return groups
