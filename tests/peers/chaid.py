"""Runs the PyPI package CHAID, and reads its tree back."""

import numpy as np
import pandas as pd

from tests.peers.divisions import Division
from tests.peers.rpart import as_numbers


def in_levels(X, n_levels=10):
    """The package takes no numbers, so each numeric column becomes its deciles, as ordered categories."""
    numeric = X.select_dtypes("number")
    deciles = {
        name: pd.qcut(cells, n_levels, labels=False, duplicates="drop") for name, cells in numeric.items()
    }
    return X.assign(**{name: pd.Categorical(own, ordered=True) for name, own in deciles.items()})


def fit(X, y, **options):
    import CHAID

    kinds = ["ordinal" if kind.ordered else "nominal" for kind in X.dtypes]
    tree = CHAID.Tree.from_numpy(as_numbers(X), pd.factorize(y)[0], variable_types=kinds, **options)
    tree.build_tree()
    return tree


def divisions(tree):
    """The division at each node that it tried to split."""
    for node in tree:
        children = [child for child in tree if child.parent == node.node_id]
        branch = sum(at * np.isin(node.indices, child.indices) for at, child in enumerate(children))
        yield Division(node.indices, node.split.column_id, np.broadcast_to(branch, node.indices.shape))
