import functools
import warnings
from collections.abc import Callable

import attrs
import numpy as np

from dtcore.plugin import Component, Dataset, Floats, Numbers, hookimpl, number, wording
from dtcore_plugins.extras.outline import outline

MOST_WILD = 3
"""More rows than this are a segment that a tree may learn."""
ROWS_FOR_EACH = 100
"""A table needs this many rows for each wild one after the first."""
FEW_ROWS = 10
"""A smaller table does not show what is usual."""


@attrs.frozen
class WildTargets(Component):
    """Counts a wild value of a numeric target as the farthest of the ordinary ones, and warns that it did.

    Up to three rows are wild if they lie `gap` times as far from the median as any other row. One such value,
    often a slip or a code for "unknown", would outweigh all other rows in the squared error.
    """

    traits = ("regression",)

    gap: float = number(5, least=1, exclusive=True)

    @hookimpl(trylast=True)
    def dtcore_target(self, dataset: Dataset) -> Callable[[Dataset], Numbers] | None:
        names = dataset.target_names or [dataset.target.name]
        limits = np.array([self._limits(dataset, which, name) for which, name in enumerate(names)])
        return None if np.isinf(limits).all() else functools.partial(_clipped, limits)

    def _limits(self, dataset: Dataset, which: int, name: str) -> tuple[float, float]:
        """The lowest and the highest ordinary value of a target, or infinities if none is wild."""
        ends = outline(dataset, which, MOST_WILD + 1)
        if ends.n_rows < FEW_ROWS:
            return -np.inf, np.inf
        distance, most = np.abs(ends.values - ends.median), min(1 + ends.n_rows // ROWS_FOR_EACH, MOST_WILD)
        farthest = np.argsort(-distance)[: MOST_WILD + 1]
        outer, inner = distance[farthest[:-1]], distance[farthest[1:]]
        before_gap = (outer > self.gap * inner) & (inner > 0) & (ends.copies[farthest[:-1]].cumsum() <= most)
        if not before_gap.any():
            return -np.inf, np.inf
        is_usual = distance <= inner[before_gap].min()
        low, high = ends.values[is_usual].min(), ends.values[is_usual].max()
        for wild in np.unique(ends.values[~is_usual]):
            wild_text, counted_text = (wording.value_text(float(one)) for one in (wild, wild.clip(low, high)))
            warnings.warn(
                f"The target {name!r} holds {wild_text}, far from all its other values. It was counted as "
                f"{counted_text}. To keep it, leave wild_targets out of the recipe's extras.",
                stacklevel=1,
            )
        return low, high


def _clipped(limits: Floats, dataset: Dataset) -> Numbers:
    return Numbers(dataset, dataset.y.reshape(len(dataset), -1).clip(*limits.T).T)
