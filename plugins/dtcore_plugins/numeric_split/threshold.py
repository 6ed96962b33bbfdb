import attrs
import numpy as np

from dtcore.plugin import Component, Floats, flag, hookimpl, midpoints, number

POWERS_OF_TEN = np.array([float(10**exponent) for exponent in range(22, -1, -1)])
"""Those that a double holds exactly, from the largest."""

SURE_ROUNDING = 0.4
"""A product below 1e15 is off by at most 1/16, so one this near a whole number rounds to it."""


@attrs.frozen
class Threshold(Component):
    """Two branches, `value <= t` and the rest, with t midway between neighbouring values (Quinlan 1993).

    With `snap`, t is lowered to a value that occurs in the table. Neighbours within `gap` are never cut.
    """

    snap: bool = flag(False)
    gap: float = number(0.0, least=0)

    @hookimpl
    def dtcore_gap(self) -> float:
        return self.gap

    @hookimpl
    def dtcore_threshold(self, low: Floats, high: Floats, values: Floats) -> Floats:
        middle = midpoints(low, high)
        if self.snap:
            return values[values.searchsorted(middle, "right") - 1]
        tidy = _to_15_digits(middle)  # 0.3815, not 0.38149999999999995
        return np.where((low <= tidy) & (tidy < high), tidy, middle)


def _to_15_digits(numbers: Floats) -> Floats:
    """Scaling by an exact power of ten settles most. Python's exact but slow rounding does the rest."""
    power = POWERS_OF_TEN[(1e14 / POWERS_OF_TEN[1:]).searchsorted(abs(numbers), "right")]
    scaled = numbers.clip(-1e15, 1e15) * power
    digits = np.rint(scaled)
    rounded = digits / power
    unsure = (abs(scaled - digits) > SURE_ROUNDING) | (abs(abs(scaled) - 5.5e14) >= 4.5e14)
    rounded[unsure] = [float(f"{number:.15g}") for number in numbers[unsure].tolist()]
    return rounded  # type: ignore[no-any-return]
