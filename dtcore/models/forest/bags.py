"""Draw each tree's rows. A draw depends on the seed and on the rows' contents, not on their positions.

What is drawn is a *unit*, as in `data/folds.py`: a group, a row with its few copies, or some copies of a common row.
So no tree that has seen a row's copy, or its group, judges that row out of bag.
"""

import numpy as np

from dtcore.arrays import Floats, Ints, sum_by
from dtcore.data import Dataset, Sample
from dtcore.data.folds import kinds_of_rows
from dtcore.data.hashing import hash_rows
from dtcore.data.libraries import read_values
from dtcore.seeds import as_seeds, child_seeds, mixed, uniform


class Bags:
    """The samples of a forest's trees. Each is drawn when it is asked for, the same every time."""

    def __init__(self, dataset: Dataset, rows: Sample, seed: int, *, bootstrap: bool, share: float) -> None:
        """`rows` are those that trees may grow on."""
        self._whole, self._seed, self._bootstrap = rows, mixed(as_seeds(seed)), bootstrap
        self._takes_all = not bootstrap and share == 1
        if self._takes_all:
            return
        own = dataset if len(rows) == len(dataset) else dataset.take(rows)
        extras = [read_values(own.extra[name], name).coded().codes for name in sorted(own.extra)]
        kinds = kinds_of_rows(own, own.row_keys(seed) + hash_rows(extras, len(own), seed))
        line = kinds.keys.argsort(kind="stable")
        self._kind_of_unit = line.repeat(kinds.n_units[line])
        self._first_unit = np.empty(len(line), np.int64)
        self._first_unit[line] = kinds.n_units[line].cumsum() - kinds.n_units[line]
        self._n_draws, self._kind_of_row = max(1, round(share * len(self._kind_of_unit))), kinds.of_row

        weights = np.ones(len(own)) if own.weights is None else own.weights
        if own.groups is None:
            # One of some equal rows stands for them all, which spares each tree their entries.
            order = np.lexsort((weights, kinds.of_row)) if own.weights is not None else slice(None)
            totals = sum_by(
                kinds.of_row[order], weights[order]
            )  # in an order that the rows' own cannot change
            chosen = np.empty(len(line), np.int64)
            chosen[kinds.of_row] = np.arange(len(own))
            chosen.sort()
            self._kinds: Ints = kinds.of_row[chosen]
            self._rows, self._weights = rows.rows[chosen], (totals / kinds.n_units)[self._kinds]
        else:
            self._kinds, self._rows, self._weights = kinds.of_row, rows.rows, weights

    def sample(self, tree: int) -> Sample:
        """The rows of the tree at this position in the forest."""
        if self._takes_all:
            return self._whole
        times = np.bincount(self._kind_of_unit[self._draws(tree)], minlength=len(self._first_unit))[
            self._kinds
        ]
        drawn = times.nonzero()[0]
        weights: Floats = times[drawn] * self._weights[drawn]
        return Sample(self._rows[drawn], None if (weights == 1).all() else weights)

    def left_out(self, tree: int) -> Ints:
        """The rows that are out of that tree's bag. A common row is if the first of its units is."""
        is_drawn = np.zeros(len(self._kind_of_unit), np.bool_)
        is_drawn[self._draws(tree)] = True
        return self._whole.rows[~is_drawn[self._first_unit][self._kind_of_row]]

    def _draws(self, tree: int) -> Ints:
        seed, n_units = child_seeds(self._seed, np.array([tree])), len(self._kind_of_unit)
        if self._bootstrap:
            units: Ints = (uniform(seed, self._n_draws, 0)[0] * n_units).astype(np.int64)
        else:
            units = uniform(seed, n_units, 0)[0].argpartition(self._n_draws - 1)[: self._n_draws]
        return units
