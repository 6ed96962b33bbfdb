"""Sparse rows, made dense a block at a time and only in the columns that a model reads."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from dtcore.arrays import Floats
from dtcore.data.encoding import by_position

if TYPE_CHECKING:
    from dtcore.tree.model import Model

BLOCK_CELLS = 2**23
"""The most cells that are dense at once: 64 MB."""


def dense_blocks(model: "Model", X: Any) -> Iterator[Floats]:
    """Encoded cells[row, column] for each run of rows, and at least one. Each block overwrites the last."""
    if X.ndim != 2:
        X = X.reshape(1, -1)
    used, n_rows = np.flatnonzero(model.columns_used), X.shape[0]
    narrowed = X.tocsr()[:, np.array(by_position(X.shape[1], model.columns), np.intp)[used]]
    block = np.zeros((max(min(BLOCK_CELLS // max(len(model.columns), 1), n_rows), 1), len(model.columns)))
    step = max(BLOCK_CELLS // max(len(used), 1), 1)
    for start in range(0, n_rows or 1, step):
        cells = model._encoded(narrowed[start : start + step].toarray(), among=used.tolist()).cells
        for first in range(0, len(cells) or 1, len(block)):
            own = cells[first : first + len(block)]
            block[: len(own), used] = own
            yield block[: len(own)]
