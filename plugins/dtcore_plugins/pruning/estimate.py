"""The pessimistic estimate of a leaf's errors, on which error-based pruning rests."""

import numpy as np

from dtcore.plugin import WEIGHT_TOLERANCE, Floats
from dtcore.plugin.compiled import brief_kernel, step

SLACK = 0.1 + WEIGHT_TOLERANCE
"""The simpler tree wins unless its estimate is more than this above."""


@step
def estimate(counts: Floats, confidence: float, z: float) -> float:
    """The errors that a leaf is expected to make: those it makes now, plus an upper confidence limit's more."""
    total = most = 0.0
    for label in range(len(counts)):
        total += counts[label]
        most = max(most, counts[label])
    errors = total - most
    if total < WEIGHT_TOLERANCE or confidence > 0.5:
        return 0.0 if total < WEIGHT_TOLERANCE else errors
    whole = max(errors, 1.0)
    extra = max(total - whole, 0.0)
    if whole + 0.5 < total:
        p, zz = (whole + 0.5) / total, z * z / total
        extra = total * (p + zz / 2 + z * np.sqrt((p * (1 - p) + zz / 4) / total)) / (1 + zz) - whole
    if errors < 1:
        flawless = total * (1 - confidence ** (1 / total))
        extra = flawless + errors * (extra - flawless)
    return errors + extra


@brief_kernel
def estimate_each(counts: Floats, confidence: float, z: float, estimates: Floats) -> None:
    for node in range(len(counts)):
        estimates[node] = estimate(counts[node], confidence, z)
