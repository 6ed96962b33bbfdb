"""Keep weights on a grid on which their sums are exact."""

import numpy as np

from dtcore.arrays import Floats
from dtcore.kernels.jit import kernel, step


@step
def on_grid(weight: float, limit: float) -> float:
    """Round to the finest unit in which any sum below twice `limit`, a power of two, is exact.

    Exact sums do not depend on the order of the rows, and a total less a part is never a stray 1e-17.
    """
    return max((weight + limit) - limit, limit * 2.0**-52)


@step
def grid_limit(total: float) -> float:
    """The power of two just above `total`."""
    return np.int64((np.float64(total).view(np.int64) >> 52) + 1 << 52).view(np.float64)


@kernel
def round_weights(weights: Floats, total: float) -> None:
    limit = grid_limit(total)
    for row in range(len(weights)):
        weights[row] = on_grid(weights[row], limit)
