"""The nodes that each row passes through, as scikit-learn's trees give them."""

from typing import Any, cast

import numpy as np
from scipy import sparse

from dtcore.arrays import Ints
from dtcore.tree import Tree
from dtcore.tree.predictor import Predictor


def decision_path(tree: Tree, X: Any) -> Any:
    """See `TreeEstimator.decision_path`."""
    blocks = []
    for predictor, cells in tree._in_blocks(X):
        rows, nodes, _ = cast(Predictor, predictor).router.route(cells)
        blocks.append(_marks(rows, nodes, (len(cells), tree.n_nodes)))
    ends = sparse.vstack(blocks, "csr")
    paths = ends @ _lineages(tree, np.unique(ends.indices))
    paths.sort_indices()
    paths.data[:] = 1  # the parts of a shared row have counted their common ancestors again
    return paths


def _lineages(tree: Tree, nodes: Ints) -> Any:
    """[node, node]: for each of these, itself and its ancestors."""
    owners, ancestors = [nodes], [nodes]
    while (goes_on := ancestors[-1] > 0).any():
        owners.append(owners[-1][goes_on])
        ancestors.append(tree.structure.parents[ancestors[-1][goes_on]])
    return _marks(np.concatenate(owners), np.concatenate(ancestors), (tree.n_nodes, tree.n_nodes))


def _marks(rows: Ints, columns: Ints, shape: tuple[int, int]) -> Any:
    return sparse.csr_matrix((np.ones(len(rows), np.int64), (rows, columns)), shape)
