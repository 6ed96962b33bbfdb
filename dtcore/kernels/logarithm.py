"""x * log2(x), written so that the compiler can work on several numbers at once."""

import math

import numpy as np

from dtcore.arrays import Floats
from dtcore.kernels.jit import fused_step, kernel

_ROOT_HALF = int(np.float64(math.sqrt(0.5)).view(np.int64))
_SERIES = tuple(2 / math.log(2) / odd for odd in range(19, 0, -2))


@fused_step
def x_log2_x(x: float) -> float:
    """Right to about 1e-16 for x >= 0, and 0 at 0. The C library's logarithm would take ten times as long."""
    bits = np.float64(x).view(np.int64)
    exponent = (bits - _ROOT_HALF) >> 52
    mantissa = np.int64(bits - (exponent << 52)).view(np.float64)  # from sqrt(1/2) to sqrt(2)
    ratio = (mantissa - 1) / (mantissa + 1)
    square, series = ratio * ratio, 0.0
    for coefficient in _SERIES:  # log(m) = 2 * atanh((m - 1) / (m + 1))
        series = series * square + coefficient
    return x * (np.int32(exponent) + ratio * series)


@kernel
def fill_xlogx(values: Floats, results: Floats) -> None:
    for at in range(len(values)):
        results[at] = x_log2_x(values[at]) if values[at] >= 0 else np.nan
