import warnings

import attrs
import numpy as np

from dtcore.plugin import Component, Dataset, Floats, Numbers, hookimpl, number, wording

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
    def dtcore_target(self, dataset: Dataset) -> Numbers | None:
        given = dataset.y.reshape(len(dataset), -1).T
        tame = given.copy()
        for values, is_known in zip(tame, given == given, strict=True):
            values[is_known] = self._tamed(values[is_known], dataset.copies[is_known])
        if np.array_equal(tame, given, equal_nan=True):
            return None
        for name, before, after in zip(
            dataset.target_names or [dataset.target.name], given, tame, strict=True
        ):
            is_wild = np.abs(before - after) > 0
            for wild, counted in sorted({*zip(before[is_wild], after[is_wild], strict=True)}):
                wild_text, counted_text = (wording.value_text(float(one)) for one in (wild, counted))
                warnings.warn(
                    f"The target {name!r} holds {wild_text}, far from all its other values. It was counted as "
                    f"{counted_text}. To keep it, leave wild_targets out of the recipe's extras.",
                    stacklevel=1,
                )
        return Numbers(dataset, tame)

    def _tamed(self, values: Floats, copies: Floats) -> Floats:
        if (n_rows := copies.sum()) < FEW_ROWS:
            return values
        is_plain = n_rows == len(values)
        middle = np.quantile(values, 0.5, method="inverted_cdf", weights=None if is_plain else copies)
        distance, most = np.abs(values - middle), min(1 + n_rows // ROWS_FOR_EACH, MOST_WILD)
        farthest = np.argpartition(-distance, min(MOST_WILD, len(values) - 1))[: MOST_WILD + 1]
        farthest = farthest[np.argsort(-distance[farthest])]
        outer, inner = distance[farthest[:-1]], distance[farthest[1:]]
        before_gap = (outer > self.gap * inner) & (inner > 0) & (copies[farthest[:-1]].cumsum() <= most)
        if not before_gap.any():
            return values
        usual = values[distance <= inner[before_gap].min()]
        return values.clip(usual.min(), usual.max())
