"""The answers of hooks that are more than an array: the order of growth, and linear leaves."""

from collections.abc import Callable

import attrs
import numpy as np
from numpy.typing import ArrayLike

from dtcore.hooks.splits import Splits


@attrs.frozen(eq=False)
class BestFirst:
    """Grow one split at a time, always the waiting one with the highest priority, while the tree has room."""

    most_leaves: int
    """Growth ends when no waiting split fits."""
    priority: Callable[[Splits], ArrayLike]
    """Gives `[split]`. Of equal ones, that which has waited longest goes first."""


@attrs.frozen(eq=False)
class LinearLeaves:
    """At each node, its value plus the sum of weight * (cell - centre) over its terms. A missing cell adds nothing."""

    values: ArrayLike
    """`[node]`"""
    weights: ArrayLike
    """`[node, term]`; 0 where the node has no such term."""
    centres: ArrayLike
    """`[node, term]`, or `[term]` for all nodes."""
    columns: ArrayLike
    """`[term]`: its position in `context.columns`."""
    categories: ArrayLike = -1
    """`[term]`: -1 on a numeric column. On any other, the category for which the cell counts as 1, and not 0."""
    lows: ArrayLike = -np.inf
    """Shaped like `centres`: a lower number counts as this one. Categories have no limits."""
    highs: ArrayLike = np.inf
    """The same for higher numbers."""
