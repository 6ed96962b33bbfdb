"""How a tree divides the rows at one node, so that a peer's tree and ours can be compared node by node."""

from typing import NamedTuple

import numpy as np
import pandas as pd


class Division(NamedTuple):
    rows: np.ndarray
    column: int | None
    """None at a leaf."""
    branch: np.ndarray
    """[row of the node]"""

    def parts_alike(self, other, among=slice(None)):
        return np.array_equal(pd.factorize(self.branch[among])[0], pd.factorize(other.branch[among])[0])


def at_root(recipe, X, y, rows):
    """Our division of these rows alone."""
    X, y = X.iloc[rows], y.iloc[rows]
    task = "classification" if y.dtype == "category" else "regression"
    tree = recipe.fit(X, y, task=task, max_depth=1)
    test = tree.root.test
    return Division(rows, test and X.columns.get_loc(test.column.name), tree.apply(X))
