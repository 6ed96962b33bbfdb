"""How much each column's tests explain."""

import numpy as np

from dtcore.arrays import Floats
from dtcore.kernels.records import LINEAR
from dtcore.tree.structure import Structure, spans


def column_importances(structure: Structure, n_columns: int, predicted: Floats | None = None) -> Floats:
    """[column]: its part of the tree's whole fall in Gini impurity, or in variance. All 0 if nothing falls.

    Either fall is the weighted squared distance of the children's means from their parent's. That form is
    never negative, and subtracts no large, nearly equal sums. With several targets, their falls are added.
    A linear test's fall is divided equally among its terms. `predicted[node, output]` stands in for the means.
    """
    weights, parents = structure.counts.sum(axis=1), structure.parents[1:]
    if structure.moments.shape[1]:
        means = (structure.moments[:, ::2] if predicted is None else predicted) / 2  # no difference overflows
    else:
        means = structure.counts / np.where(weights > 0, weights, 1.0)[:, None]
    gaps = means[1:] - means[parents]
    gaps /= np.abs(gaps).max(initial=0.0) or 1.0  # so that squares neither overflow nor vanish
    by_node = np.bincount(parents, weights[1:] * (gaps**2).sum(axis=1), structure.n_nodes)

    tests, is_linear = structure.tests, structure.tests["kind"] == LINEAR
    is_plain, sizes = ~structure.is_leaf & ~is_linear, tests["n_values"][is_linear]
    in_terms = structure.terms["column"][spans(tests["first_value"][is_linear], sizes)]
    columns = np.append(tests["column"][is_plain], in_terms)
    credits = np.append(by_node[is_plain], (by_node[is_linear] / sizes).repeat(sizes))
    falls = np.bincount(columns, credits, n_columns)
    return falls / (falls.sum() or 1.0)
