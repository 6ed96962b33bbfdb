"""Which rows a tree learns from."""

from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, as_frozen


@attrs.frozen(eq=False)
class Sample:
    """Some rows of a data set, with their weights. A fold or a bootstrap is one, and copies no cells."""

    rows: NDArray[np.uint32] = attrs.field(converter=as_frozen)
    """Their positions, in rising order. A row that was drawn twice stands once, with twice its weight."""
    weights: Floats | None = attrs.field(default=None, converter=as_frozen)
    """`[row of the sample]`, each above 0; None if all are 1."""

    @classmethod
    def weighted(cls, weights: NDArray[Any]) -> "Sample":
        """The rows whose entry in `weights[row of the data set]` is above 0, with those weights."""
        rows = np.flatnonzero(weights > 0)
        own = weights[rows].astype(np.float64)
        return cls(rows.astype(np.uint32), None if (own == 1).all() else own)

    def __len__(self) -> int:
        return len(self.rows)

    def by_row(self, n_rows: int) -> Floats:
        """`[row of the data set]`: its weight here, or 0."""
        weights = np.zeros(n_rows)
        weights[self.rows] = 1.0 if self.weights is None else self.weights
        return weights
