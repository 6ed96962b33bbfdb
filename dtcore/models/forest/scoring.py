"""Score a forest on rows that its trees have not seen, and find how much each column matters to that score."""

from collections.abc import Callable, Sequence
from typing import Any

import attrs
import numpy as np
from numpy.typing import NDArray

from dtcore.arrays import Floats, Ints, as_frozen
from dtcore.data import Column
from dtcore.seeds import as_seeds, uniform
from dtcore.tree import decide


@attrs.frozen(eq=False, repr=False)
class OutOfBag:
    """Each training row as the trees that did not draw it predict it."""

    score: float | None
    """Accuracy, or R squared, with the rows' weights. None for a plugin's own kind of target, or with no such row."""
    outputs: Floats = attrs.field(converter=as_frozen)
    """[row of X, output], as `predict_outputs` gives them. NaN for a row that has no such tree."""
    n_trees: Ints = attrs.field(converter=as_frozen)
    """[row of X]: how many trees did not draw it; 0 for a row that the fit did not use."""
    importances: dict[str, float] | None = None
    """With `out_of_bag="importances"`, how far the score falls when each column is shuffled."""

    def __repr__(self) -> str:
        score = "no score" if self.score is None else f"score {self.score:.4f}"
        return f"<OutOfBag: {score} on {np.count_nonzero(self.n_trees):,} rows>"


def accuracy(outputs: Floats, y: Ints, weights: Floats | None, costs: Floats | None) -> float:
    return float(np.average(decide(outputs, costs) == y, weights=weights))


def r_squared(outputs: Floats, y: NDArray[Any], weights: Floats | None) -> float:
    """The mean over the targets, each on the rows that have it.

    One that is constant scores 1 if it is predicted exactly, and otherwise 0.
    """
    y = y.reshape(len(y), -1)
    weights = ~np.isnan(y) * (1.0 if weights is None else weights[:, None])
    y, outputs, weights = (own[:, weights.any(axis=0)] for own in (y, outputs, weights))
    error = np.average(np.where(weights > 0, outputs - y, 0) ** 2, 0, weights)
    y = np.where(weights > 0, y - np.nanmin(y, axis=0), 0)
    spread = np.average((y - np.average(y, 0, weights)) ** 2, 0, weights)
    return float(np.mean(1 - np.divide(error, spread, out=np.sign(error), where=spread > 0)))


def falls_when_shuffled(
    score: Callable[[Floats], float],
    cells: Floats,
    columns: Sequence[Column],
    used: NDArray[np.bool_],
    n_repeats: int,
    seed: int,
) -> dict[str, float]:
    """By column: the mean fall in `score(cells)` when its cells are shuffled among the rows (Breiman 2001)."""
    cells, plain, falls = np.array(cells), score(cells), dict.fromkeys((own.name for own in columns), 0.0)
    orders = [uniform(as_seeds(seed), len(cells), repeat)[0].argsort() for repeat in range(n_repeats)]
    for position in used.nonzero()[0].tolist():
        own = cells[:, position].copy()
        for order in orders:
            cells[:, position] = own[order]
            falls[columns[position].name] += (plain - score(cells)) / n_repeats
        cells[:, position] = own
    return falls
