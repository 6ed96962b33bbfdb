"""The shortest decimal that reads back as a float32, without making text of it."""

import numpy as np

from dtcore.arrays import Floats
from dtcore.kernels.jit import kernel, signed

POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(23)])
"""Those that a double holds exactly."""

SURE_ROUNDING = 0.499
"""Nearer to halfway than this, a digit depends on how ties are broken."""


@kernel
def shorten(stored: Floats, written: Floats) -> None:
    """Fill `written` from widened float32s, or with NaN where that needs exact arithmetic.

    Any decimal of up to 6 digits survives a float32, so rounding to 6 finds those. 9 digits always do.
    """
    for at in range(len(stored)):
        value, size = stored[at], abs(stored[at])
        bits = signed(np.float64(size).view(np.int64))
        written[at] = value if size == 0 else np.nan
        if not 1e-12 <= size < 2**24:
            continue
        places = max(0, 5 - (((bits >> 52) - 1022) * 1233 >> 12))  # log10(2) is 1233 / 4096; at most 6 digits
        for power in POWERS_OF_TEN[places : places + 5]:
            digits = np.rint(value * power)
            if np.float32(digits / power) == value:
                if abs(digits - value * power) < SURE_ROUNDING:
                    written[at] = digits / power
                break
            if bits << 12 == 0 and size * power >= 1e5:  # a power of two has a nearer neighbour on one side
                break
