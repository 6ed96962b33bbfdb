"""Whether a column of rare values says anything, by an analysis of variance. A class counts as its indicator."""

import numpy as np

from dtcore_plugins.extras.known_rows import KnownRows

MANY_VALUES = 12
"""With fewer, a small table could not show what its column says."""
FEW_ROWS_PER_VALUE = 3
MOST_COMMON = 0.25
"""If more of the rows than this have a common value, the column can predict those."""

CLEARLY = 3.1
"""In standard errors. Chance reaches it once in a thousand times."""


def is_rare_and_idle(rows: KnownRows, n_classes: int) -> bool:
    """Whether few rows share each value, and those are not clearly more alike in their targets than any others."""
    known = rows.y == rows.y
    codes, y, copies = rows.codes[known], rows.y[known], rows.copies[known]
    sizes = np.bincount(codes, copies)
    n_values, n_rows = np.count_nonzero(sizes), sizes.sum()
    if n_values < MANY_VALUES or not n_values < n_rows <= FEW_ROWS_PER_VALUE * n_values:
        return False
    if sizes[sizes > 2 * FEW_ROWS_PER_VALUE].sum() > MOST_COMMON * n_rows:
        return False
    if n_classes:
        pairs, pair = np.unique(codes * n_classes + y, return_inverse=True)
        total = n_rows - (np.bincount(y, copies) ** 2).sum() / n_rows
        within = n_rows - (np.bincount(pair, copies) ** 2 / sizes[pairs // n_classes]).sum()
    else:
        y = y - np.average(y, weights=copies)
        means = np.bincount(codes, copies * y) / np.maximum(sizes, 1)
        total, within = copies @ y**2, copies @ (y - means[codes]) ** 2
    # Fisher's approximation: the logarithm of the ratio of the mean squares is about normal.
    error = np.sqrt(2 / (n_values - 1) + 2 / (n_rows - n_values))
    return bool((total - within) / (n_values - 1) < np.exp(CLEARLY * error) * within / (n_rows - n_values))
