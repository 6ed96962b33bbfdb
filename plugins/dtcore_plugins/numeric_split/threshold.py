import attrs
import numpy as np

from dtcore.plugin import Component, Floats, flag, hookimpl, number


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
        middles = [_midpoint(u, v) for u, v in zip(low.tolist(), high.tolist(), strict=True)]
        if self.snap:
            return values[values.searchsorted(middles, "right") - 1]
        tidy = np.array([float(f"{middle:.15g}") for middle in middles])  # 0.3815, not 0.38149999999999995
        return np.where((low <= tidy) & (tidy < high), tidy, middles)


def _midpoint(low: float, high: float) -> float:
    middle = (low + high) / 2
    if not low <= middle < high:  # the sum overflowed, or the two are adjacent or infinite
        middle = low / 2 + high / 2
    return middle if low <= middle < high else low
