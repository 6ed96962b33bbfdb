"""Narrow floats, of 32 or 16 bits, against thresholds, which are doubles.

A narrow float has two readings. The float32 nearest to 0.7 is *stored* as 0.699999988079071, which is what
widening it gives. It is *written* as 0.7, which is what a CSV file or a database's output gives. A threshold
between the two readings would send the same row different ways. Only the narrow float nearest to a threshold
can have a reading on each side of it.

So a fit on narrow floats keeps its thresholds clear of both readings. With any other threshold, a narrow
float takes the lower branch if either reading does, as a threshold often sits on a training value.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats

DOUBLE = 64

MANY_FLOATS = 500
"""Fewer are written as text in less time than a kernel takes to load."""


def bits_of(array: NDArray[Any]) -> int:
    """32 or 16 for an array of narrow floats, and otherwise DOUBLE."""
    return min(8 * array.itemsize, DOUBLE) if array.dtype.kind == "f" else DOUBLE


def narrowed(numbers: Floats, bits: int) -> NDArray[Any]:
    """The nearest narrow floats. Beyond their range, that is an infinity."""
    with np.errstate(over="ignore"):
        return numbers.astype(f"float{bits}")


def as_written(narrow: NDArray[Any]) -> Floats:
    """The shortest decimals that read back as these narrow floats."""
    if narrow.size < MANY_FLOATS or narrow.dtype != np.float32:
        return narrow.astype(np.bytes_).astype(np.float64)
    from dtcore.kernels.decimals import shorten

    written = np.empty(narrow.shape)
    shorten(narrow.astype(np.float64).ravel(), written.ravel())
    unsure = np.isnan(written) & ~np.isnan(narrow)
    written[unsure] = narrow[unsure].astype(np.bytes_).astype(np.float64)
    return written


def clear_of_both_readings(thresholds: Floats, bits: int) -> Floats:
    """Thresholds that divide the narrow floats as these do, whether they come as stored or as written.

    One that needs to move goes to the higher reading of the last narrow float that it lets through.
    """
    if bits == DOUBLE:
        return thresholds
    nearest = narrowed(thresholds, bits)
    is_between = (nearest <= thresholds) != (as_written(nearest) <= thresholds)
    last = np.where(nearest <= thresholds, nearest, np.nextafter(nearest, -np.inf))[is_between]
    moved = thresholds.copy()
    moved[is_between] = np.maximum(last, as_written(last))
    return moved


def for_stored_values(thresholds: Floats, bits: int) -> Floats:
    """Thresholds that a stored narrow float is at or below if either of its readings is at or below these."""
    nearest = narrowed(thresholds, bits)
    return np.where((as_written(nearest) <= thresholds) & (thresholds < nearest), nearest, thresholds)


def values_in_doubt(thresholds: Floats, bits: int) -> Floats:
    """The stored narrow floats that are above one of these thresholds, but not as written."""
    raised = for_stored_values(thresholds, bits)
    return raised[raised > thresholds]
