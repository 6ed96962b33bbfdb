"""The term that every entropy is made of."""

import numpy as np
from numpy.typing import ArrayLike

from dtcore.arrays import Floats, frozen
from dtcore.kernels.logarithm import fill_xlogx


def xlogx(x: ArrayLike) -> Floats:
    """x * log2(x) for each element, and 0 at 0. So `-xlogx(p).sum(axis=-1)` is entropy in bits."""
    values = np.asarray(x, np.float64)
    results = np.empty_like(values)
    # Sums over the short axes are fast only if the result keeps the input's order in memory.
    axes = np.argsort(results.strides)[::-1]
    fill_xlogx(frozen(values.transpose(axes).ravel()), results.transpose(axes).reshape(-1))
    return results[()]
