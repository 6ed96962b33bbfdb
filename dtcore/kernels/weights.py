"""Weights whose sums are exact, and the one rule by which a row is shared among branches.

Each weight is rounded to a unit in which its node's total fits in a double. Sums then do not depend on the
order of the rows, and a total less a part is never a stray 1e-17.
"""

import numpy as np

from dtcore.arrays import Floats
from dtcore.kernels.jit import kernel, step


@step
def weight_of(entry: int, weights: Floats) -> float:
    """An entry's weight, where `weights` may be UNIT_WEIGHTS."""
    return weights[entry] if len(weights) else 1.0


@step
def shared_weight(weight: float, share: float, total: float) -> float:
    """The weight that a row takes down a branch with this share, to a node that weighs `total` in all."""
    limit = np.int64(((np.float64(total).view(np.int64) >> 52) + 1) << 52).view(np.float64)  # a power of two
    return max((weight * share + limit) - limit, limit * 2.0**-52)


@kernel
def round_weights(weights: Floats, total: float) -> None:
    for row in range(len(weights)):
        weights[row] = shared_weight(weights[row], 1.0, total)
