"""How much each column's tests explain."""

import numpy as np

from dtcore.arrays import Floats
from dtcore.tree.structure import Structure


def column_importances(structure: Structure, n_columns: int) -> Floats:
    """[column]: its part of the tree's whole fall in Gini impurity, or in variance. All 0 if nothing falls.

    Either fall is the weighted squared distance of the children's means from their parent's. That form is
    never negative, and subtracts no large, nearly equal sums.
    """
    weights, parents = structure.counts.sum(axis=1), structure.parents[1:]
    if structure.moments.shape[1]:
        means = structure.moments[:, :1] / 2  # so that no difference overflows
    else:
        means = structure.counts / np.where(weights > 0, weights, 1.0)[:, None]
    gaps = means[1:] - means[parents]
    gaps /= np.abs(gaps).max(initial=0.0) or 1.0  # so that squares neither overflow nor vanish
    falls = np.bincount(structure.tests["column"][parents], weights[1:] * (gaps**2).sum(axis=1), n_columns)
    return falls / (falls.sum() or 1.0)
