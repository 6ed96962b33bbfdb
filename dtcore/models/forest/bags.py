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
from dtcore.seeds import as_seeds, child_seeds, mixed

BITS = 53
"""Those of a random number that a double holds exactly."""


class Bags:
    """The samples of a forest's trees. Each is drawn when it is asked for, the same every time."""

    def __init__(
        self,
        dataset: Dataset,
        rows: Sample,
        seed: int,
        row_factors: Floats | None,
        *,
        bootstrap: bool,
        share: float,
    ) -> None:
        """`rows` are those that trees may grow on. `row_factors[row]` is its class's weight, which averages 1."""
        self._whole, self._seed, self._bootstrap = rows, mixed(as_seeds(seed)), bootstrap
        self._takes_all = not bootstrap and share == 1
        if self._takes_all:
            return
        own = dataset if len(rows) == len(dataset) else dataset.take(rows)
        extras = [read_values(own.extra[name], name).coded().codes for name in sorted(own.extra)]
        kinds = kinds_of_rows(own, own.row_keys(seed) + hash_rows(extras, len(own), seed))
        line = kinds.keys.argsort(kind="stable")
        kind_of_unit = line.repeat(kinds.n_units[line])
        self._first_unit = np.empty(len(line), np.int64)
        self._first_unit[line] = kinds.n_units[line].cumsum() - kinds.n_units[line]
        self._n_draws, self._kind_of_row = max(1, round(share * len(kind_of_unit))), kinds.of_row

        # Leaves that are pure ignore class weights, so the draws of a light class are thinned out instead.
        rates = np.ones(len(line))
        if row_factors is not None:
            rates[:] = 0
            np.maximum.at(rates, kinds.of_row, np.minimum(row_factors[rows.rows], 1))
        self._rates = None if row_factors is None else rates[kind_of_unit]
        """[unit]: the chance that a draw of it is kept. Its weight makes up for the others."""

        self._rows, self._weights = rows.rows, np.ones(len(own)) if own.weights is None else own.weights
        self._place_of_unit: Ints = kind_of_unit
        """[unit]: where its draws are counted. That is its group, or else its row's place in `_rows`."""
        self._places: Ints | None = kinds.of_row
        if own.groups is not None:
            self._weights = self._weights / rates[kinds.of_row]
            return
        # One of some equal rows stands for them all, which spares each tree their entries.
        # Their weights are added in an order that the rows' own cannot change.
        order = slice(None) if own.weights is None else np.lexsort((own.weights, kinds.of_row))
        totals = sum_by(kinds.of_row[order], self._weights[order])
        chosen, place_of_kind = np.empty(len(line), np.int64), np.empty(len(line), np.int32)
        chosen[kinds.of_row] = np.arange(len(own))
        by_row = chosen.argsort()
        place_of_kind[by_row] = np.arange(len(line))
        self._rows, self._weights = rows.rows[chosen[by_row]], (totals / kinds.n_units / rates)[by_row]
        self._place_of_unit, self._places = place_of_kind[kind_of_unit], None

    def sample(self, tree: int) -> Sample:
        """The rows of the tree at this position in the forest."""
        if self._takes_all:
            return self._whole
        times = np.bincount(self._place_of_unit.take(self._draws(tree)), minlength=len(self._first_unit))
        times = times if self._places is None else times.take(self._places)
        drawn = (times > 0).nonzero()[0]
        weights: Floats = times.take(drawn) * self._weights.take(drawn)
        return Sample(self._rows.take(drawn), None if (weights == 1).all() else weights)

    def left_out(self, tree: int) -> Ints:
        """The rows that are out of that tree's bag. A common row is if the first of its units is."""
        is_drawn = np.zeros(len(self._place_of_unit), np.bool_)
        is_drawn[self._draws(tree)] = True
        return self._whole.rows[~is_drawn[self._first_unit][self._kind_of_row]]

    def _draws(self, tree: int) -> Ints:
        n_units = len(self._place_of_unit)
        source = np.random.PCG64(child_seeds(self._seed, np.array([tree])).item())
        if self._bootstrap:
            draws: Ints = (_random_bits(source, self._n_draws) * (n_units / 2**BITS)).astype(np.int64)
        else:
            draws = _random_bits(source, n_units).argpartition(self._n_draws - 1)[: self._n_draws]
        if self._rates is None:
            return draws
        draws.sort()  # `argpartition` promises no order
        kept: Ints = draws[_random_bits(source, len(draws)) < self._rates[draws] * 2**BITS]
        return kept if len(kept) else draws


def _random_bits(source: np.random.PCG64, size: int) -> Ints:
    """NumPy keeps a bit generator's raw stream the same in every release."""
    return (source.random_raw(size) >> np.uint64(64 - BITS)).view(np.int64)
