"""Reading the rows' weights, and settling whether they are counts or only relative."""

from typing import Any, NamedTuple, get_args

import numpy as np

from dtcore.arrays import Floats
from dtcore.data.dataset import WeightKind
from dtcore.data.targets import MAX_MAGNITUDE, as_numbers
from dtcore.data.values import Values
from dtcore.errors import DataError

SMALL_COUNT = 5
"""Whole weights whose mean is at most this are counts, as a bootstrap's are. Larger ones may be a survey's."""

MAX_TOTAL_COUNT = 1e15
"""Up to this, a double holds every sum of counts exactly."""

_MEAN_ONE_SLACK = 1e-12
"""Weights whose mean is this near 1 were scaled already, and differ from it only by rounding."""


def as_weights(values: Values) -> Floats:
    """Finite weights that are not negative."""
    weights = as_numbers(values, "Weights must be numbers, but sample_weight")
    if not 0 <= weights.min() <= weights.max() <= MAX_MAGNITUDE:
        row = int(np.argmin((weights >= 0) & (weights <= MAX_MAGNITUDE)))
        weight = weights[row]
        problem = (
            "missing (NaN)" if np.isnan(weight) else "negative" if weight < 0 else "infinite or too large"
        )
        raise DataError(f"The weight of row {row} is {problem}. Each must be from 0 to {MAX_MAGNITUDE}.")
    return weights


class WeightTotals(NamedTuple):
    """All that it takes to tell what some positive weights are. Each adds up over blocks of rows."""

    n_rows: float
    total: float
    n_fractions: float

    @classmethod
    def of(cls, weights: Floats) -> "WeightTotals":
        return cls(len(weights), float(weights.sum()), int(np.count_nonzero(weights != np.rint(weights))))


def kind_of(weights: Floats | WeightTotals | None, declared: Any) -> WeightKind | None:
    """What positive weights are, or None if they could be either."""
    if declared is not None and declared not in get_args(WeightKind):
        raise DataError(f"weights_are must be 'counts' or 'relative'; got {declared!r}.")
    if weights is None:
        return "counts"
    n_rows, total, n_fractions = weights if isinstance(weights, WeightTotals) else WeightTotals.of(weights)
    if total > MAX_TOTAL_COUNT:
        if declared == "counts":
            raise DataError(
                f"The weights add up to more than {MAX_TOTAL_COUNT:g}, which is too many for counts."
            )
        return "relative"
    if declared is not None:
        return declared  # type: ignore[no-any-return]
    if n_fractions:
        return "relative"
    return "counts" if total <= SMALL_COUNT * n_rows else None


def as_used(weights: Floats | None, kind: WeightKind | None) -> Floats | None:
    """Relative weights are scaled to mean 1. Weights that are then all 1 become None."""
    if weights is None or (weights.min() == weights.max() and (kind == "relative" or weights[0] == 1)):
        return None
    if kind == "relative" and abs(weights.mean() - 1) > _MEAN_ONE_SLACK:
        # Summed in sorted order, so that the order of rows cannot change the rounding.
        return weights / float(np.sort(weights).mean())
    return np.ascontiguousarray(weights)
